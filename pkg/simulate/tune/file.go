package tune

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wattpack/wattpack/pkg/scheduler/profiles"
)

// A file is a scheduler.yaml, and the profile in it that is being tuned.
type file struct {
	data    []byte
	config  *profiles.Config
	profile string
}

func load(data []byte, profile string) (*file, error) {
	config, err := profiles.Load(data, profiles.Options{AllowDefaultScheduler: true})
	return &file{data, config, profile}, err
}

// with returns the file with other weights, having checked that nothing else changed.
func (f *file) with(weights Weights) (*file, error) {
	want, err := scoreWeights(f.config, f.profile)
	if err != nil {
		return nil, err
	}
	changes := maps.Clone(weights)
	maps.DeleteFunc(changes, func(name string, weight int32) bool { return want[name] == weight })
	if len(changes) == 0 {
		return f, nil
	}
	maps.Copy(want, changes)
	index := 0
	for f.config.Profiles[index].SchedulerName != f.profile {
		index++
	}
	data, err := rewrite(f.data, index, changes)
	if err != nil {
		return nil, err
	}
	edited, err := load(data, f.profile)
	if err != nil {
		return nil, errors.Join(f.errShared(), err)
	}
	others := slices.Clone(edited.config.Profiles)
	others[index] = f.config.Profiles[index]
	othersUnchanged := reflect.DeepEqual(others, f.config.Profiles)
	got, err := scoreWeights(edited.config, f.profile)
	if err != nil || !maps.Equal(got, want) || !othersUnchanged {
		return nil, f.errShared()
	}
	return edited, nil
}

func (f *file) errShared() error {
	return fmt.Errorf("cannot change the weights of profile %s alone; write out its plugins without YAML anchors or aliases", f.profile)
}

// rewrite sets weights in the profile with the given index. Where they are all plain
// numbers already it changes only those digits, because encoding drops blank lines.
func rewrite(data []byte, index int, weights Weights) ([]byte, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(data, &document); err != nil {
		return nil, err
	}
	list := child(document.Content[0], "profiles", yaml.SequenceNode)
	if index >= len(list.Content) {
		return nil, errors.New("the profiles must be written out as a list, without YAML aliases")
	}
	plugins := child(list.Content[index], "plugins", yaml.MappingNode)
	values := map[*yaml.Node]string{}
	for _, name := range slices.Sorted(maps.Keys(weights)) {
		values[child(entry(plugins, name), "weight", yaml.ScalarNode)] = strconv.Itoa(int(weights[name]))
	}
	if spliced, ok := splice(data, values); ok {
		return spliced, nil
	}
	for node, value := range values {
		node.Kind = yaml.ScalarNode
		node.Tag = "!!int"
		node.Value = value
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(&document), encoder.Close())
	return out.Bytes(), err
}

// splice writes new values over the text of the old ones. It reports false if one is not plainly there.
func splice(data []byte, values map[*yaml.Node]string) ([]byte, bool) {
	lines := strings.Split(string(data), "\n")
	// From the right, so that an edit does not shift the next one on its line.
	for _, node := range slices.SortedFunc(maps.Keys(values), func(a, b *yaml.Node) int { return cmp.Compare(b.Column, a.Column) }) {
		if node.Value == "" || node.Line < 1 || node.Line > len(lines) {
			return nil, false
		}
		line := []rune(lines[node.Line-1])
		column := min(node.Column-1, len(line))
		rest, ok := strings.CutPrefix(string(line[column:]), node.Value)
		if !ok {
			return nil, false
		}
		lines[node.Line-1] = string(line[:column]) + values[node] + rest
	}
	return []byte(strings.Join(lines, "\n")), true
}

// entry returns the list item that sets a plugin's weight, adding one if there is none.
func entry(plugins *yaml.Node, name string) *yaml.Node {
	for _, point := range []string{"score", "multiPoint"} {
		for _, item := range lookup(lookup(plugins, point), "enabled").Content {
			if lookup(item, "name").Value == name {
				return item
			}
		}
	}
	item := &yaml.Node{Kind: yaml.MappingNode}
	enabled := child(child(plugins, "score", yaml.MappingNode), "enabled", yaml.SequenceNode)
	child(item, "name", yaml.ScalarNode).Value = name
	enabled.Content = append(enabled.Content, item)
	return item
}

// lookup returns a mapping's value, or a zero node.
func lookup(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	return &yaml.Node{}
}

// child is lookup that adds an empty value where there is none.
func child(mapping *yaml.Node, key string, kind yaml.Kind) *yaml.Node {
	value := lookup(mapping, key)
	if value.Kind == 0 {
		mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, value)
	}
	if value.Kind == 0 || value.Tag == "!!null" {
		value.Kind = kind
		value.Tag = ""
		value.Value = ""
	}
	return value
}
