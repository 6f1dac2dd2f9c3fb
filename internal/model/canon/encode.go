package canon

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
)

// maxDepth ends the descent into a value that points to itself.
const maxDepth = 40

// ErrUnregistered is the reason given for a value whose type the codec does not know.
var ErrUnregistered = errors.New("it is not registered")

// Marshal encodes what p points to. With nil refs, a value that cannot be written is an error.
func (c *Codec) Marshal(p any, refs Refs) (json.RawMessage, error) {
	tree, err := encoder{c, refs, 0}.encode(reflect.ValueOf(p).Elem())
	if err != nil {
		return nil, err
	}
	return json.Marshal(tree)
}

type encoder struct {
	*Codec
	refs  Refs
	depth int
}

// encode takes an addressable value.
func (e encoder) encode(v reflect.Value) (_ any, err error) {
	e.depth++
	if e.depth > maxDepth {
		return nil, errors.New("it contains itself")
	}
	switch v.Kind() {
	case reflect.Interface:
		return e.encodeInterface(v)
	case reflect.Struct:
		return e.encodeFields(v)
	case reflect.Pointer:
		if v.IsNil() {
			return nil, nil
		}
		return e.encode(v.Elem())
	case reflect.Slice, reflect.Array:
		list := make([]any, v.Len())
		for i := 0; i < len(list) && err == nil; i++ {
			list[i], err = e.encode(v.Index(i))
		}
		return list, err
	case reflect.Map:
		if elem := v.Type().Elem().Kind(); elem > reflect.Float64 && elem != reflect.String {
			return nil, errors.New("it is a map of more than numbers or strings")
		}
	case reflect.Float32, reflect.Float64:
		return Number(v.Float()), nil
	case reflect.Func, reflect.Chan, reflect.UnsafePointer, reflect.Complex64, reflect.Complex128:
		return nil, fmt.Errorf("it is a %s", v.Kind())
	}
	text, err := json.Marshal(v.Interface())
	return json.RawMessage(text), err
}

func (e encoder) encodeInterface(v reflect.Value) (any, error) {
	if v.IsNil() {
		return nil, nil
	}
	t := v.Elem().Type()
	object, err := map[string]any{}, ErrUnregistered
	if name := e.nameOf(t); name != "" {
		concrete := reflect.New(t).Elem()
		concrete.Set(v.Elem())
		if flat(t) {
			object, err = e.encodeFields(concrete)
		} else {
			object[valueKey], err = e.encode(concrete)
		}
		object[typeKey] = name
		if err == nil || e.Knows(v.Interface()) {
			return object, err
		}
	}
	if e.refs == nil {
		return nil, fmt.Errorf("a %v cannot be stored: %w", t, err)
	}
	name, err := e.refs.Put(v.Interface(), err)
	return map[string]any{refKey: name}, err
}

func (e encoder) encodeFields(v reflect.Value) (map[string]any, error) {
	object := map[string]any{}
	for i := range v.NumField() {
		name, value := v.Type().Field(i).Name, field(v, i)
		if value.IsZero() || (value.Kind() == reflect.Slice || value.Kind() == reflect.Map) && value.Len() == 0 {
			continue
		}
		var err error
		object[name], err = e.encode(value)
		if err != nil {
			return object, fmt.Errorf("field %s: %w", name, err)
		}
	}
	return object, nil
}
