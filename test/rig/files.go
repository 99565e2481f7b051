package rig

import (
	"embed"
	"os"
	"strings"
	"text/template"
)

//go:embed files
var files embed.FS

var templates = template.Must(template.ParseFS(files, "files/*.tmpl"))

// script returns one of the embedded scripts. They take their values as arguments and variables.
func script(name string) string {
	content, err := files.ReadFile("files/" + name)
	if err != nil {
		panic(err)
	}
	return string(content)
}

// render writes the template name.tmpl to path.
func render(path, name string, data any) error {
	var content strings.Builder
	if err := templates.ExecuteTemplate(&content, name+".tmpl", data); err != nil {
		return err
	}
	return write(path, content.String())
}

func write(path, content string) error { return os.WriteFile(path, []byte(content), 0o600) }
