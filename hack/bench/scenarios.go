package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/wattpack/wattpack/internal/reference"
	"github.com/wattpack/wattpack/pkg/objects"
	"github.com/wattpack/wattpack/pkg/simulate"
	"github.com/wattpack/wattpack/pkg/simulate/trace"
)

// A scenario says where a fleet and its workload come from.
type scenario struct {
	Name string
	// Folder has nodes.json, trace.csv and perhaps grid.csv. It is empty for a generated scenario.
	Folder string
}

// The names of the scenarios that `wattpack simulate` generates.
const (
	example    = "example"
	exampleLab = "example-lab"
)

var generators = map[string]func(seed uint64) simulate.Scenario{
	example:    simulate.Example,
	exampleLab: simulate.LabExample,
}

// scenarios returns the named ones that can be had, with errAbsent if some cannot.
// If the user gave folders, those that suit the part replace the named ones that are not generated.
func (o options) scenarios(suits func(simulate.Scenario) bool, names ...string) ([]scenario, error) {
	var found []scenario
	var absent []error
	for _, name := range names {
		if generators[name] != nil {
			found = append(found, scenario{Name: name})
			continue
		}
		if len(o.folders) > 0 {
			continue
		}
		folder, err := reference.Path("bench/" + name)
		if err != nil {
			absent = append(absent, err)
			continue
		}
		found = append(found, scenario{Name: name, Folder: folder})
	}
	for _, folder := range o.folders {
		s := scenario{Name: filepath.Base(folder), Folder: folder}
		content, err := s.read()
		if err != nil {
			return nil, err
		}
		if suits(content) {
			found = append(found, s)
		}
	}
	if len(absent) > 0 {
		return found, fmt.Errorf("%w:\n%w", errAbsent, errors.Join(absent...))
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%w: none of the folders has what this part measures", errAbsent)
	}
	return found, nil
}

func anyScenario(simulate.Scenario) bool { return true }

func (s scenario) read() (simulate.Scenario, error) {
	if s.Folder == "" {
		return generators[s.Name](seed), nil
	}
	var content simulate.Scenario
	file, err := objects.Read(filepath.Join(s.Folder, "nodes.json"), nil)
	if err != nil {
		return content, err
	}
	if content.Nodes, err = file.Nodes(); err != nil {
		return content, err
	}
	if content.Pods, err = trace.Read(filepath.Join(s.Folder, "trace.csv")); err != nil {
		return content, err
	}
	grid := filepath.Join(s.Folder, "grid.csv")
	if _, err := os.Stat(grid); errors.Is(err, os.ErrNotExist) {
		return content, nil
	}
	content.Grid, _, err = trace.ReadGrid(grid)
	return content, err
}
