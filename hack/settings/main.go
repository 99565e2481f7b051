// Command settings writes the reference of all settings from the types that they are decoded into:
// their JSON names, their defaults and their fields' comments. Run it from the repository's root.
package main

import (
	"fmt"
	"log"
	"os"
	"reflect"
	"strings"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/plugins"
)

const pagePath = "docs/reference/settings.md"

const introduction = "# Settings\n\n" +
	"Every setting of `wattpack.yaml`, and then every argument of Wattpack's plugins in `scheduler.yaml`. Both files are in the ConfigMap\n" +
	"`wattpack-config`; [Configuration](configuration.md) says how edits are checked and applied. `[]` marks a list.\n" +
	"`make generate` writes this page from the code.\n"

const pluginIntroduction = "\n## Plugin arguments\n\n" +
	"These go under a profile's `pluginConfig`, as a plugin's `args`. The defaults apply where a profile gives none, and\n" +
	"[the shipped profiles](../../manifests/scheduler.yaml) do give some. [Plugins](plugins.md) has the formulae.\n"

func main() {
	page, err := render()
	if err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(pagePath, []byte(page), 0o600); err != nil {
		log.Fatal(err)
	}
}

// render returns the page: a table for each section of wattpack.yaml, and one for each plugin that has args.
func render() (string, error) {
	var page strings.Builder
	page.WriteString(introduction)
	sections, err := settingsOf(reflect.ValueOf(apis.DefaultConfiguration()).Elem())
	if err != nil {
		return "", err
	}
	for _, section := range sections {
		rows, err := tableOf(section.name+".", section.value)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&page, "\n## %s\n\n%s\n\n%s%s", section.name, section.meaning, tableHeader, rows)
	}

	page.WriteString(pluginIntroduction)
	for _, name := range plugins.Names() {
		rows, err := tableOf("", reflect.ValueOf(plugins.DefaultArgs(name)).Elem())
		if err != nil {
			return "", err
		}
		if rows != "" {
			fmt.Fprintf(&page, "\n### %s\n\n%s%s", name, tableHeader, rows)
		}
	}
	return page.String(), nil
}
