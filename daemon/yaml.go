package daemon

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/critbatch/critbatch/internal/compare"
	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/tuner"
)

// A lineError is something wrong at a line of the config.
type lineError struct {
	line int
	error
}

func errorAt(node *yaml.Node, format string, args ...any) error {
	return lineError{node.Line, fmt.Errorf(format, args...)}
}

// parseConfig walks the YAML by key, where one Decode would do for a valid file,
// so that each error has its line and speaks of keys instead of Go types. No library's
// strict mode refuses an empty value, or a fraction for a whole number.
func parseConfig(path string, text []byte) (Config, error) {
	studies, err := parseStudies(text)
	if m, ok := errors.AsType[lineError](err); ok {
		return Config{}, invalid.Errorf("%s:%d: %w", path, m.line, m.error)
	} else if err != nil {
		return Config{}, invalid.Errorf("%s: %s", path, strings.Join(strings.Fields(err.Error()), " "))
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	return Config{path: path, dir: dir, studies: studies}, err
}

func parseStudies(text []byte) (studies []configured, err error) {
	list, err := studyNodes(text)
	if err != nil {
		return nil, err
	}
	lines := map[string]int{}
	for _, node := range list {
		specs, study, err := parseEntry(node)
		if err != nil {
			return nil, err
		}
		for _, spec := range specs {
			if first, taken := lines[spec.Name]; taken && spec.Name != "" {
				return nil, errorAt(node, "study %s is already defined at line %d: give each its own name", spec.Name, first)
			}
			lines[spec.Name] = node.Line
			study.spec = spec
			studies = append(studies, study)
		}
	}
	return studies, nil
}

func studyNodes(text []byte) ([]*yaml.Node, error) {
	const shape = "the file must hold one key, studies, with a list of studies below it"
	var document, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, errors.New("it is empty: " + shape)
	} else if err != nil {
		return nil, fmt.Errorf("%w; YAML needs plain spaces, not tabs, to indent and after each colon, and quotes round a value with special characters", err)
	}
	if err := decoder.Decode(&second); !errors.Is(err, io.EOF) && (err != nil || second.Content[0].Tag != "!!null") {
		return nil, cmp.Or(err, errorAt(&second, "a second YAML document begins: %s", shape))
	}
	top, err := entries(document.Content[0], shape)
	if err != nil {
		return nil, err
	}
	for _, e := range top {
		if e.key.Value != "studies" {
			return nil, errorAt(e.key, "unknown key %q: %s", e.key.Value, shape)
		}
	}
	if len(top) == 0 || top[0].value.Kind != yaml.SequenceNode && top[0].value.Tag != "!!null" {
		return nil, errorAt(document.Content[0], shape)
	}
	return top[0].value.Content, nil
}

type entry struct{ key, value *yaml.Node }

// entries returns a mapping's pairs in order, with merges and aliases resolved.
func entries(mapping *yaml.Node, expected string) (list []entry, err error) {
	if mapping.ShortTag() != "!!map" {
		return nil, errorAt(mapping, "%s", expected)
	}
	var values map[string]yaml.Node
	if err := mapping.Decode(&values); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		value := values[name]
		key := &yaml.Node{Kind: yaml.ScalarNode, Value: name, Line: value.Line}
		for pair := range slices.Chunk(mapping.Content, 2) {
			if pair[0].Value == name {
				key.Line = pair[0].Line
			}
		}
		list = append(list, entry{key, cmp.Or(value.Alias, &value)})
	}
	slices.SortStableFunc(list, func(a, b entry) int { return a.key.Line - b.key.Line })
	return list, nil
}

// parseEntry returns one study, or those of a comparison.
func parseEntry(node *yaml.Node) (specs []tuner.Spec, shared configured, err error) {
	settings, err := entries(node, `a study is a set of keys and values, such as "study: NAME" and "data: FILE"`)
	if err != nil {
		return nil, shared, err
	}
	var plan compare.Plan
	fields := studyFields(&plan, &shared)
	for _, s := range settings {
		field, known := fields[s.key.Value]
		if !known {
			return nil, shared, errorAt(s.key, "unknown key %q: a study takes %s", s.key.Value, strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
		}
		if err := setField(field, s.value); err != nil {
			return nil, shared, errorAt(s.key, "%s: %w", s.key.Value, err)
		}
	}
	specs, err = plan.Specs()
	shared.spec, shared.line = plan.Spec, node.Line
	if err := cmp.Or(err, shared.validateProgram()); err != nil {
		return nil, shared, lineError{node.Line, err}
	}
	return specs, shared, nil
}
