// Package fields finds a struct's fields by their JSON keys, which are also the names
// of flags, parameters and columns.
package fields

import (
	"iter"
	"reflect"
	"strings"
	"sync"
)

var indexes sync.Map // of reflect.Type to map[string][]int

// Of returns the field with a JSON key. It panics if there is none.
func Of[T any](s *T, key string) reflect.Value {
	known, ok := indexes.Load(reflect.TypeFor[T]())
	if !ok {
		byKey := map[string][]int{}
		for key, field := range keyed[T]() {
			byKey[key] = field.Index
		}
		known, _ = indexes.LoadOrStore(reflect.TypeFor[T](), byKey)
	}
	index, ok := known.(map[string][]int)[key]
	if !ok {
		panic(reflect.TypeFor[T]().String() + " has no field with the JSON key " + key)
	}
	return reflect.ValueOf(s).Elem().FieldByIndex(index)
}

// All yields each key with its field, in order, those of embedded structs included.
func All[T any](s *T) iter.Seq2[string, reflect.Value] {
	return func(yield func(string, reflect.Value) bool) {
		for key := range keyed[T]() {
			if !yield(key, Of(s, key)) {
				return
			}
		}
	}
}

func keyed[T any]() iter.Seq2[string, reflect.StructField] {
	return func(yield func(string, reflect.StructField) bool) {
		for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" && !yield(key, field) {
				return
			}
		}
	}
}
