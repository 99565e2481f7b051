package cli

import (
	"runtime"

	"github.com/spf13/cobra"

	"github.com/wattpack/wattpack/manifests"
)

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print this program's version",
		Example: "  wattpack version\n  wattpack version -o json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			v := struct {
				Version  string `json:"version"`
				Go       string `json:"go"`
				Platform string `json:"platform"`
			}{manifests.Version(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
			return a.print(v, func(p *page) { p.linef("wattpack %s (%s, %s)", v.Version, v.Go, v.Platform) })
		},
	}
}
