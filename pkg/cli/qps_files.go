package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"gonum.org/v1/plot"
	"sigs.k8s.io/yaml"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/chart"
	"github.com/wattpack/wattpack/pkg/live"
	"github.com/wattpack/wattpack/pkg/objects"
	"github.com/wattpack/wattpack/pkg/qps"
)

// readRecording reads the telemetry settings that a samples file was recorded with. It returns nil if they were
// not saved.
func readRecording(samples string) (*qps.Recording, error) {
	path := qps.RecordingPath(samples)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	data, err := objects.ReadFile(path, nil)
	if err != nil {
		return nil, err
	}
	recording := &qps.Recording{}
	if err := apis.Join(apis.DecodeStrict(data, nil, recording)); err != nil {
		return nil, fmt.Errorf("%s is not what 'wattpack qps record' writes; restore or remove it:\n%w", path, err)
	}
	return recording, nil
}

func (a *app) readModel(path string) (*qps.Model, error) {
	data, err := objects.ReadFile(path, a.In)
	if err != nil {
		return nil, err
	}
	model, err := qps.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", objects.NameOf(path), err)
	}
	return model, nil
}

// products makes the files that the flags ask for.
func (f *trainFlags) products(t *qps.Training) ([]outputFile, error) {
	model, err := json.MarshalIndent(t.Model, "", "  ")
	if err != nil {
		return nil, err
	}
	files := []outputFile{{f.out, append(model, '\n')}}
	if f.configMap != "" {
		configMap, err := live.ModelConfigMap(t.Model)
		if err != nil {
			return nil, err
		}
		manifest, err := yaml.Marshal(configMap)
		if err != nil {
			return nil, err
		}
		files = append(files, outputFile{f.configMap, manifest})
	}
	if f.plot != "" {
		image, err := plotTraining(t, f.plotFormat)
		if err != nil {
			return nil, err
		}
		files = append(files, outputFile{f.plot, image})
	}
	return files, nil
}

// plotTraining plots predicted against actual QPS. Each class has a plot of its own, because their rates differ a
// hundredfold.
func plotTraining(t *qps.Training, format chart.Format) ([]byte, error) {
	const mostClasses = 100
	if len(t.Model.Classes) > mostClasses {
		return nil, fmt.Errorf("%d workloads are over the limit of %d for a plot; leave out --plot", len(t.Model.Classes), mostClasses)
	}
	var plots []*plot.Plot
	for _, class := range t.Model.Classes {
		var devices []chart.Pairs
		for _, r := range t.Results {
			if r.Workload == class.Workload {
				devices = append(devices, chart.Pairs{Name: plain(r.Device), Actual: r.Actual, Predicted: r.Predicted})
			}
		}
		p, err := chart.Agreement(plain(class.Workload)+", held-out samples", "QPS", devices...)
		if err != nil {
			return nil, err
		}
		plots = append(plots, p)
	}
	return chart.Render(format, plots...)
}
