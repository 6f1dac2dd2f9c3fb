// Package canon writes settings as canonical JSON, and reads them back.
//
// Equal values give equal bytes. A struct is an object of its exported fields
// in alphabetical order, without those that are zero, so a new field whose zero
// is the old behaviour changes nothing. A value in an interface also has its
// type's name, under "type". Fields are found by reflection: none can be forgotten.
package canon

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
)

const typeKey = "type"

// Codec knows the struct types that may be found in interfaces.
type Codec struct{ types map[string]reflect.Type }

// New returns a codec for the types of the given values. Their names must differ.
func New(values ...any) *Codec {
	c := &Codec{types: map[string]reflect.Type{}}
	for _, v := range values {
		t := reflect.TypeOf(v)
		if c.types[t.Name()] != nil {
			panic("canon: two types are named " + t.Name())
		}
		c.types[t.Name()] = t
	}
	return c
}

// Knows reports whether v's exact type is one of the codec's.
func (c *Codec) Knows(v any) bool {
	t := reflect.TypeOf(v)
	return t != nil && c.types[t.Name()] == t
}

// Marshal encodes what p points to.
func (c *Codec) Marshal(p any) (json.RawMessage, error) {
	tree, err := c.encode(reflect.ValueOf(p).Elem())
	if err != nil {
		return nil, err
	}
	return json.Marshal(tree)
}

func (c *Codec) encode(v reflect.Value) (any, error) {
	switch v.Kind() {
	case reflect.Interface:
		if !c.Knows(v.Interface()) {
			return nil, fmt.Errorf("a %T cannot be stored", v.Interface())
		}
		object, err := c.encodeFields(v.Elem())
		object[typeKey] = v.Elem().Type().Name()
		return object, err
	case reflect.Struct:
		return c.encodeFields(v)
	case reflect.Slice:
		list := make([]any, v.Len())
		for i := range list {
			var err error
			if list[i], err = c.encode(v.Index(i)); err != nil {
				return nil, err
			}
		}
		return list, nil
	}
	return v.Interface(), nil
}

func (c *Codec) encodeFields(v reflect.Value) (map[string]any, error) {
	object := map[string]any{}
	for field, value := range v.Fields() {
		if !field.IsExported() || value.IsZero() || value.Kind() == reflect.Slice && value.Len() == 0 {
			continue
		}
		var err error
		if object[field.Name], err = c.encode(value); err != nil {
			return object, fmt.Errorf("%s: %w", field.Name, err)
		}
	}
	return object, nil
}

// Unmarshal decodes text into what p points to. A type or field that it does not know is an error.
func (c *Codec) Unmarshal(text []byte, p any) error { return c.decode(text, reflect.ValueOf(p).Elem()) }

func (c *Codec) decode(text []byte, v reflect.Value) error {
	switch v.Kind() {
	case reflect.Interface, reflect.Struct:
		var object map[string]json.RawMessage
		if err := json.Unmarshal(text, &object); err != nil {
			return err
		}
		if v.Kind() == reflect.Struct {
			return c.decodeFields(object, v)
		}
		name := string(bytes.Trim(object[typeKey], `"`))
		t := c.types[name]
		if t == nil || !t.AssignableTo(v.Type()) {
			return fmt.Errorf("there is no %s named %q", v.Type().Name(), name)
		}
		delete(object, typeKey)
		concrete := reflect.New(t).Elem()
		err := c.decodeFields(object, concrete)
		v.Set(concrete)
		return err
	case reflect.Slice:
		var list []json.RawMessage
		if err := json.Unmarshal(text, &list); err != nil {
			return err
		}
		v.Set(reflect.MakeSlice(v.Type(), len(list), len(list)))
		for i, item := range list {
			if err := c.decode(item, v.Index(i)); err != nil {
				return err
			}
		}
		return nil
	}
	return json.Unmarshal(text, v.Addr().Interface())
}

func (c *Codec) decodeFields(object map[string]json.RawMessage, v reflect.Value) error {
	for name, text := range object {
		field := v.FieldByName(name)
		if !field.CanSet() {
			return fmt.Errorf("%s has no field %s", v.Type().Name(), name)
		}
		if err := c.decode(text, field); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}
