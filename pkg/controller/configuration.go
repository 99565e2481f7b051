package controller

import (
	"context"
	"fmt"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/reload"
)

// addConfiguration puts wattpack.yaml in force, and follows its edits on every replica.
func (p *process) addConfiguration() error {
	file := reload.File{Name: apis.WattpackFile, Path: p.options.wattpackConfig, Optional: true, Apply: p.configure}
	running, err := file.Open(p.options.stateDir)
	if err != nil {
		return fmt.Errorf("%s: %w", file.Path, err)
	}
	if file.Path == "" {
		return nil
	}
	return p.manager.Add(job{run: func(ctx context.Context) { p.reporter.Follow(ctx, p.clock, file, running) }})
}

func (p *process) configure(data []byte) error {
	config, err := apis.LoadConfiguration(data)
	if err != nil {
		return err
	}
	if err := p.monitor.Configure(config.Telemetry); err != nil {
		return err
	}
	p.config.Store(config)
	for _, listener := range p.listeners {
		select {
		case listener <- struct{}{}:
		default: // it has yet to see the edit before
		}
	}
	return nil
}

// edits returns a channel that tells one job of each new configuration.
func (p *process) edits() <-chan struct{} {
	listener := make(chan struct{}, 1)
	p.listeners = append(p.listeners, listener)
	return listener
}
