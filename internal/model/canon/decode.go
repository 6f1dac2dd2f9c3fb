package canon

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
)

// UnknownLabel is the error for a user's type that this program has not registered.
type UnknownLabel string

func (l UnknownLabel) Error() string { return fmt.Sprintf("nothing is registered as %q", string(l)) }

// Unmarshal decodes text into what p points to. A type or field that it does not know is an error.
func (c *Codec) Unmarshal(text []byte, p any, refs Refs) error {
	return decoder{c, refs}.decode(text, reflect.ValueOf(p).Elem())
}

type decoder struct {
	*Codec
	refs Refs
}

func (d decoder) decode(text []byte, v reflect.Value) error {
	switch v.Kind() {
	case reflect.Interface, reflect.Struct:
		var object map[string]json.RawMessage
		if err := json.Unmarshal(text, &object); err != nil || object == nil {
			return err
		}
		if v.Kind() == reflect.Struct {
			return d.decodeFields(object, v)
		}
		return d.decodeInterface(object, v)
	case reflect.Pointer:
		if string(text) == "null" {
			return nil
		}
		v.Set(reflect.New(v.Type().Elem()))
		return d.decode(text, v.Elem())
	case reflect.Slice, reflect.Array:
		var list []json.RawMessage
		if err := json.Unmarshal(text, &list); err != nil {
			return err
		}
		if v.Kind() == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), len(list), len(list)))
		} else if v.Len() != len(list) {
			return fmt.Errorf("%d values do not fill a %v", len(list), v.Type())
		}
		for i, item := range list {
			if err := d.decode(item, v.Index(i)); err != nil {
				return err
			}
		}
		return nil
	case reflect.Float32, reflect.Float64:
		var n Number
		err := json.Unmarshal(text, &n)
		v.SetFloat(float64(n))
		return err
	}
	return json.Unmarshal(text, v.Addr().Interface())
}

func (d decoder) decodeInterface(object map[string]json.RawMessage, v reflect.Value) error {
	var name string
	if json.Unmarshal(object[refKey], &name) == nil && d.refs != nil {
		kept, err := d.refs.Get(name)
		if err == nil && !reflect.TypeOf(kept).AssignableTo(v.Type()) {
			err = fmt.Errorf("%s is not a %s", name, v.Type().Name())
		}
		if err == nil {
			v.Set(reflect.ValueOf(kept))
		}
		return err
	}
	_ = json.Unmarshal(object[typeKey], &name) // no name is refused below
	t := d.typeOf(name)
	if label, own := strings.CutPrefix(name, ownPrefix); own && t == nil {
		return UnknownLabel(label)
	}
	if t == nil || !t.AssignableTo(v.Type()) {
		return fmt.Errorf("there is no %s named %q", v.Type().Name(), name)
	}
	delete(object, typeKey)
	concrete := reflect.New(t).Elem()
	defer v.Set(concrete)
	if flat(t) {
		return d.decodeFields(object, concrete)
	}
	return d.decode(object[valueKey], concrete)
}

func (d decoder) decodeFields(object map[string]json.RawMessage, v reflect.Value) error {
	for name, text := range object {
		f, ok := v.Type().FieldByName(name)
		if !ok || len(f.Index) > 1 {
			return fmt.Errorf("%s has no field %s", v.Type().Name(), name)
		}
		if err := d.decode(text, field(v, f.Index[0])); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}
