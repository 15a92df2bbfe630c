package stage

import (
	"encoding"
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"orbpipe/ops/internal/io/input"
	"orbpipe/pipe"
)

// outline is what the state of an unattended run knows of a plan and its branches.
type outline struct {
	stages    []string
	remembers bool
	replacers []pipe.Replacer
}

// Outline describes the chain to its source. It is complete once the graph runs.
func (p *Plan) Outline() input.Chain {
	stages := p.outline.stages
	if last := len(stages) - 1; stages[last] == "sink" {
		stages = stages[:last]
	}
	outputs := slices.DeleteFunc(p.Written(), func(path string) bool {
		return slices.ContainsFunc(p.writing.sideFiles, func(side sideFile) bool { return side.path == path })
	})
	for i, path := range outputs {
		outputs[i] = withoutCredentials(path)
	}
	return input.Chain{
		Text: strings.Join(stages, " then "), Remembers: p.outline.remembers, Stores: len(p.writing.databases) > 0,
		Outputs: outputs, Replacers: p.outline.replacers,
	}
}

// describe gives a stage's command and those of its options that differ from their defaults. It works from the parsed
// options, so that their order and spelling do not count.
//
// It leaves out an option with the tag state:"-", which cannot affect what the chain remembers, and any that names a
// file by a flag: that file may be moved, and its content may change in any case.
func describe(link Link) string {
	words, options := link.Args[:1:1], reflect.Indirect(reflect.ValueOf(link.Stage))
	if words[0] != "sink" && words[0] != "tee" && options.Kind() == reflect.Struct {
		words = appendOptions(words, options, slices.ContainsFunc(link.Args, func(word string) bool {
			return word == "now" || strings.HasSuffix(word, "=now")
		}))
	}
	return strings.Join(words, " ")
}

func appendOptions(words []string, options reflect.Value, timeVaries bool) []string {
	for field, value := range options.Fields() {
		_, embedded := field.Tag.Lookup("embed")
		_, positional := field.Tag.Lookup("arg")
		placeholder := field.Tag.Get("placeholder")
		switch {
		case !field.IsExported() && !field.Anonymous || field.Tag.Get("state") == "-" || field.Tag.Get("kong") == "-":
		case (embedded || field.Anonymous) && value.Kind() == reflect.Struct:
			words = appendOptions(words, value, timeVaries)
		case !value.CanInterface() || isDefault(field, value):
		case placeholder == "FILE" || placeholder == "DIR" || placeholder == "TARGET":
		case timeVaries && reflect.Indirect(value).Type() == reflect.TypeFor[Time]():
		case field.Name == "Files" && words[0] == "source":
		default:
			for _, text := range optionTexts(value, field.Name == "Files" || strings.HasSuffix(placeholder, "FILE")) {
				if !positional {
					text = strings.ToLower(field.Name) + "=" + text
				}
				words = append(words, text)
			}
		}
	}
	return words
}

func isDefault(field reflect.StructField, value reflect.Value) bool {
	text, has := field.Tag.Lookup("default")
	if !has || text == "" {
		return value.IsZero()
	}
	standard := reflect.New(field.Type)
	if parser, ok := standard.Interface().(encoding.TextUnmarshaler); ok && parser.UnmarshalText([]byte(text)) == nil {
		return reflect.DeepEqual(standard.Elem().Interface(), value.Interface())
	}
	return fmt.Sprint(value) == text
}

// optionTexts gives each value of an option. Of a path, alone or after NAME=, it keeps the last element.
func optionTexts(value reflect.Value, isPath bool) (texts []string) {
	if value = reflect.Indirect(value); value.Kind() == reflect.Slice {
		for _, item := range value.Seq2() {
			texts = append(texts, optionTexts(item, isPath)...)
		}
		return texts
	}
	text := fmt.Sprint(value)
	if t, ok := value.Interface().(Time); ok {
		text = string(pipe.ISO.Append(nil, t.Time))
	}
	if isPath {
		name := text[:strings.IndexByte(text, '=')+1]
		text = name + filepath.Base(text[len(name):])
	}
	if regexp.MustCompile(`^\w+://`).MatchString(text) {
		text = withoutCredentials(text)
	}
	return []string{text}
}
