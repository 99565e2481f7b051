package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/wattpack/wattpack/pkg/objects"
	"github.com/wattpack/wattpack/pkg/simulate"
	"github.com/wattpack/wattpack/pkg/simulate/trace"
)

// referenceVariable names the folder of the data that is not shipped: bench/NAME/ and data/load/.
const referenceVariable = "WATTPACK_REFERENCE_DATA"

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
	exampleLab: simulate.Example, //LAB
}

// scenarios returns the named ones that can be had, with errAbsent if some cannot.
// If the user gave folders, those that suit the part replace the named ones that are not generated.
func (o options) scenarios(suits func(simulate.Scenario) bool, names ...string) ([]scenario, error) {
	var found []scenario
	var absent []string
	for _, name := range names {
		path := filepath.Join("bench", name)
		switch {
		case generators[name] != nil:
			found = append(found, scenario{Name: name})
		case len(o.folders) > 0:
		case o.hasReference(path):
			found = append(found, scenario{Name: name, Folder: filepath.Join(o.reference, path)})
		default:
			absent = append(absent, path)
		}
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
	if len(found) == 0 && len(absent) == 0 {
		return nil, fmt.Errorf("%w: a folder that suits this part", errAbsent)
	}
	return found, absentReference(absent)
}

func anyScenario(simulate.Scenario) bool { return true }

func (o options) hasReference(path string) bool {
	_, err := os.Stat(filepath.Join(o.reference, path))
	return o.reference != "" && err == nil
}

// absentReference returns the error for paths that the reference data lacks, or nil if there are none.
func absentReference(paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	return fmt.Errorf("%w from $%s: %s", errAbsent, referenceVariable, strings.Join(paths, ", "))
}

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
