package compat

import (
	"go/ast"
	"go/token"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wattpack/wattpack/test/internal/source"
)

// flagsPage stands for the commands' flags: it is generated from them, and `make lint` checks that it is current.
const flagsPage = "docs/reference/flags.md"

var (
	metricName = regexp.MustCompile("^" + source.MetricPattern + "$")
	flagRow    = regexp.MustCompile("^\\| `(?:(-\\w), )?(--[\\w-]+)")
)

// namesIn lists what a tree would promise if it were released.
func namesIn(t *testing.T, files source.Files) lists {
	t.Helper()
	packages := files.Packages(t)
	names := lists{
		"packages": importablePackages(packages),
		"metrics":  metrics(packages),
		"keys":     keys(packages),
		"settings": fieldsOfNamed(packages, "pkg/apis", "Configuration"),
		"plugins":  plugins(packages),
		"flags":    append(commandFlags(files[flagsPage]), schedulerFlags(packages)...),
	}
	for kind, list := range names {
		slices.Sort(list)
		names[kind] = slices.Compact(list)
	}
	return names
}

// nodes returns every node of one type in some files.
func nodes[T ast.Node](files ...*ast.File) []T {
	var found []T
	for _, file := range files {
		for node := range ast.Preorder(file) {
			if match, ok := node.(T); ok {
				found = append(found, match)
			}
		}
	}
	return found
}

func importablePackages(packages source.Packages) []string {
	var names []string
	for folder, files := range packages {
		isInternal := slices.Contains(strings.Split(folder, "/"), "internal")
		if !isInternal && files[0].Name.Name != "main" {
			names = append(names, folder)
		}
	}
	return names
}

// metrics lists each metric as "name", and each of its labels as "name{label}".
func metrics(packages source.Packages) []string {
	var names []string
	for _, files := range packages {
		for _, call := range nodes[*ast.CallExpr](files...) {
			name := metricDeclaredBy(call)
			if name == "" {
				continue
			}
			names = append(names, name)
			for _, label := range labelsDeclaredBy(call) {
				names = append(names, name+"{"+label+"}")
			}
		}
	}
	return names
}

// metricDeclaredBy returns the metric that a call names in its first argument, alone or among options, or else "".
func metricDeclaredBy(call *ast.CallExpr) string {
	if len(call.Args) == 0 {
		return ""
	}
	name := source.String(call.Args[0])
	if options, ok := call.Args[0].(*ast.CompositeLit); ok {
		for _, element := range options.Elts {
			if option, ok := element.(*ast.KeyValueExpr); ok && isIdentifier(option.Key, "Name") {
				name = source.String(option.Value)
			}
		}
	}
	return metricName.FindString(name)
}

// labelsDeclaredBy returns the literal labels in a metric's declaration: a slice, or the arguments after the help.
func labelsDeclaredBy(call *ast.CallExpr) []string {
	candidates := slices.Clone(call.Args[min(2, len(call.Args)):])
	for _, argument := range call.Args[1:] {
		if slice, ok := argument.(*ast.CompositeLit); ok {
			candidates = append(candidates, slice.Elts...)
		}
	}
	var labels []string
	for _, candidate := range candidates {
		if label := source.String(candidate); label != "" {
			labels = append(labels, label)
		}
	}
	return labels
}

func isIdentifier(expression ast.Expr, name string) bool {
	identifier, ok := expression.(*ast.Ident)
	return ok && identifier.Name == name
}

// keys lists the annotations, labels and taints: the constants under wattpack.io/, and those of pkg/apis named as keys.
func keys(packages source.Packages) []string {
	var names []string
	for folder, files := range packages {
		for name, value := range untypedStrings(files) {
			namedAsKey := folder == "pkg/apis" && token.IsExported(name) && strings.HasSuffix(name, "Key")
			if namedAsKey || strings.HasPrefix(value, "wattpack.io/") {
				names = append(names, value)
			}
		}
	}
	return names
}

// untypedStrings returns a package's named strings. A typed one, such as a key of the scheduler's cycle state, is left out.
func untypedStrings(files []*ast.File) map[string]string {
	values := map[string]string{}
	for _, spec := range nodes[*ast.ValueSpec](files...) {
		for i, expression := range spec.Values {
			if value := source.String(expression); value != "" && spec.Type == nil {
				values[spec.Names[i].Name] = value
			}
		}
	}
	return values
}

// plugins lists each plugin as "Name", and each of its args as "Name.arg".
// A plugin's package has the constant Name, and its args are the struct that embeds TypeMeta.
func plugins(packages source.Packages) []string {
	var names []string
	for folder, files := range packages {
		plugin := untypedStrings(files)["Name"]
		if plugin == "" || !slices.Contains(strings.Split(folder, "/"), "plugins") {
			continue
		}
		names = append(names, plugin)
		for _, spec := range nodes[*ast.TypeSpec](files...) {
			if !embedsTypeMeta(spec.Type) {
				continue
			}
			for _, arg := range fieldsOfNamed(packages, folder, spec.Name.Name) {
				names = append(names, plugin+"."+arg)
			}
		}
	}
	return names
}

func embedsTypeMeta(expression ast.Expr) bool {
	structure, ok := expression.(*ast.StructType)
	return ok && slices.ContainsFunc(structure.Fields.List, func(field *ast.Field) bool {
		selector, ok := field.Type.(*ast.SelectorExpr)
		return ok && selector.Sel.Name == "TypeMeta"
	})
}

// fieldsOfNamed returns the dotted paths of the JSON fields beneath a named type. Another module's type has none.
func fieldsOfNamed(packages source.Packages, folder, name string) []string {
	for _, file := range packages[folder] {
		for _, spec := range nodes[*ast.TypeSpec](file) {
			if spec.Name.Name == name {
				return scope{packages, folder, file}.fields(spec.Type)
			}
		}
	}
	return nil
}

// A scope is where a type is written, which decides what the names in it mean.
type scope struct {
	packages source.Packages
	folder   string
	file     *ast.File
}

func (s scope) fields(expression ast.Expr) []string {
	switch t := expression.(type) {
	case *ast.Ident:
		return fieldsOfNamed(s.packages, s.folder, t.Name)
	case *ast.SelectorExpr:
		return fieldsOfNamed(s.packages, s.importedFolder(t.X), t.Sel.Name)
	case *ast.StarExpr:
		return s.fields(t.X)
	case *ast.ArrayType:
		return s.fields(t.Elt)
	case *ast.MapType:
		return s.fields(t.Value)
	case *ast.StructType:
		return s.structFields(t)
	}
	return nil
}

func (s scope) structFields(structure *ast.StructType) []string {
	var paths []string
	for _, field := range structure.Fields.List {
		if field.Tag == nil {
			continue
		}
		tag := reflect.StructTag(source.String(field.Tag)).Get("json")
		name, _, _ := strings.Cut(tag, ",")
		switch name {
		case "-":
		case "": // inline
			paths = append(paths, s.fields(field.Type)...)
		default:
			paths = append(paths, name)
			for _, beneath := range s.fields(field.Type) {
				paths = append(paths, name+"."+beneath)
			}
		}
	}
	return paths
}

// importedFolder returns the folder of the package that the file knows by a name, or "" if it is not ours.
func (s scope) importedFolder(qualifier ast.Expr) string {
	for _, spec := range s.file.Imports {
		folder, ours := strings.CutPrefix(source.String(spec.Path), source.Module)
		name := path.Base(folder)
		if spec.Name != nil {
			name = spec.Name.Name
		}
		if ours && isIdentifier(qualifier, name) {
			return folder
		}
	}
	return ""
}

// commandFlags lists the flags on the generated page, each as "command --flag" or "command -f".
func commandFlags(page string) []string {
	var names []string
	var command string
	for _, line := range strings.Split(page, "\n") {
		if heading, ok := strings.CutPrefix(line, "## "); ok {
			command = heading
		}
		row := flagRow.FindStringSubmatch(line)
		if row == nil {
			continue
		}
		names = append(names, command+" "+row[2])
		if short := row[1]; short != "" {
			names = append(names, command+" "+short)
		}
	}
	return names
}

// schedulerFlags lists the flags that Wattpack adds to upstream's, by calls such as StringVar(&value, "name", ...).
func schedulerFlags(packages source.Packages) []string {
	var names []string
	for folder, files := range packages {
		if !source.Within(folder, "pkg/scheduler", "internal/scheduler") {
			continue
		}
		for _, call := range nodes[*ast.CallExpr](files...) {
			method, ok := call.Fun.(*ast.SelectorExpr)
			if ok && len(call.Args) > 2 && strings.HasSuffix(strings.TrimSuffix(method.Sel.Name, "P"), "Var") {
				names = append(names, "wattpack-scheduler --"+source.String(call.Args[1]))
			}
		}
	}
	return names
}
