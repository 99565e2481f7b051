package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const module = "github.com/wattpack/wattpack/"

// setting is a field that users can set.
type setting struct {
	name    string
	meaning string
	value   reflect.Value
}

// settingsOf lists a struct's fields under their JSON names, with those of the structs that it embeds.
// It fails on a field without a comment, so that no setting goes unexplained.
func settingsOf(value reflect.Value) ([]setting, error) {
	if value.Type() == reflect.TypeFor[metav1.TypeMeta]() || value.NumField() == 0 {
		return nil, nil
	}
	comments, err := commentsOf(value.Type())
	if err != nil {
		return nil, err
	}
	var settings []setting
	for field, fieldValue := range value.Fields() {
		if field.Anonymous {
			embedded, err := settingsOf(fieldValue)
			if err != nil {
				return nil, err
			}
			settings = append(settings, embedded...)
			continue
		}
		if !field.IsExported() {
			continue
		}
		meaning, found := strings.CutPrefix(comments[field.Name], field.Name+" ")
		if !found {
			return nil, fmt.Errorf("%s.%s needs a comment that starts with its name", value.Type(), field.Name)
		}
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		settings = append(settings, setting{name: name, meaning: asSentence(meaning), value: fieldValue})
	}
	return settings, nil
}

// asSentence turns what follows a field's name, such as "is the time between polls.", into "The time between polls."
func asSentence(text string) string {
	text = strings.TrimPrefix(text, "is ")
	text = strings.TrimPrefix(text, "are ")
	return strings.ToUpper(text[:1]) + text[1:]
}

// commentsOf reads a struct's source for the comment on each field, as one line.
func commentsOf(structType reflect.Type) (map[string]string, error) {
	folder := strings.TrimPrefix(structType.PkgPath(), module)
	files, err := filepath.Glob(filepath.Join(folder, "*.go"))
	if err != nil {
		return nil, err
	}
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		declared := findStruct(file, structType.Name())
		if declared == nil {
			continue
		}
		comments := map[string]string{}
		for _, field := range declared.Fields.List {
			for _, fieldName := range field.Names {
				comments[fieldName.Name] = strings.Join(strings.Fields(field.Doc.Text()), " ")
			}
		}
		return comments, nil
	}
	return nil, fmt.Errorf("%s is not declared in %s; run this from the repository's root", structType, folder)
}

func findStruct(file *ast.File, name string) *ast.StructType {
	for node := range ast.Preorder(file) {
		if spec, ok := node.(*ast.TypeSpec); ok && spec.Name.Name == name {
			declared, _ := spec.Type.(*ast.StructType)
			return declared
		}
	}
	return nil
}
