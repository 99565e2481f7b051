package doctor

import (
	"context"
	"errors"
	"strings"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/live"
	"github.com/wattpack/wattpack/pkg/scheduler/profiles"
)

// checkFiles validates the two configuration files, and returns what they hold. One that is not valid gives nil.
func (r *Report) checkFiles(ctx context.Context, files live.Files, options profiles.Options) (*profiles.Config, *apis.Configuration) {
	config, err := files.Profiles(ctx, options)
	r.addFile(files.Scheduler, err)
	settings, err := files.Settings()
	r.addFile(files.Wattpack, err)
	return config, settings
}

func (r *Report) addFile(file live.File, err error) {
	if invalid, ok := errors.AsType[*live.InvalidError](err); ok {
		r.add("configuration", failure(file.String()+" is not valid", file.Remedy(), strings.Split(invalid.Faults.Error(), "\n")...))
	} else if file.Origin != live.Shipped {
		r.add("configuration", okf("%s is valid", file))
	}
}
