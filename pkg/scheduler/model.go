package scheduler

import (
	"fmt"
	"sync"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/qps"
	"github.com/wattpack/wattpack/pkg/reload"
)

// openModel puts the QPS model in force, and returns its file to follow with the contents
// in force. A broken model never stops the scheduler: following the file reports it.
func (p *process) openModel() (reload.File, []byte) {
	file := reload.File{
		Name: apis.ModelFile, Path: p.modelPath, Optional: true,
		Apply: func(data []byte) (err error) {
			var model *qps.Model
			if data != nil { // a deleted ConfigMap leaves no file, and means no model
				model, err = qps.Parse(data)
				if err != nil {
					return fmt.Errorf("the last good model, if any, stays in force: %w", err)
				}
			}
			p.fleet.SetModel(model)
			p.agreement.update(func(a *agreement) { a.model = model })
			return nil
		},
	}
	running, err := file.Open(p.config.stateDir)
	if err != nil {
		return file, nil
	}
	return file, running
}

// agreement warns when the QPS model was trained on other telemetry settings than wattpack.yaml
// has. The two files are edited apart.
type agreement struct {
	mu        sync.Mutex
	model     *qps.Model
	telemetry *apis.Telemetry
	// notify is nil until Events can be recorded.
	notify reload.Notify
}

// update makes a change under the lock, and compares the two again.
func (a *agreement) update(change func(*agreement)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change(a)
	if a.notify == nil {
		return
	}
	if err := a.model.CheckTelemetry(a.telemetry); err != nil {
		klog.Background().Error(err, "QPS predictions may be off")
		a.notify(v1.EventTypeWarning, "ModelTelemetryDiffers", err.Error())
	}
}
