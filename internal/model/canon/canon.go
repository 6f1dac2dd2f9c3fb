// Package canon writes settings as canonical JSON, and reads them back.
//
// Equal values give equal bytes. A struct is an object of its fields in
// alphabetical order, without those that are zero, so a new field whose zero is
// the old behaviour changes nothing. A value in an interface also has its type's
// name, under "type". Fields are found by reflection: none can be forgotten.
package canon

import (
	"bytes"
	"reflect"
	"strings"
	"sync"
)

// The keys that are not fields' names.
const (
	typeKey  = "type"
	valueKey = "value" // of a type that is not a struct
	refKey   = "ref"
)

// ownPrefix keeps users' labels apart from the library's own names.
const ownPrefix = "own:"

// HasOwn reports whether what Marshal wrote holds a value of a registered type.
// A string cannot imitate one, since its quotes are escaped.
func HasOwn(text []byte) bool { return bytes.Contains(text, []byte(`"`+typeKey+`":"`+ownPrefix)) }

// Codec knows the types that may be found in interfaces.
type Codec struct {
	mu    sync.RWMutex
	types map[string]reflect.Type
	names map[reflect.Type]string
}

// New returns a codec for the types of the given values. A type that has the name
// of an earlier one goes by its package's name too, as in "kernels.Formula".
func New(values ...any) *Codec {
	c := &Codec{types: map[string]reflect.Type{}, names: map[reflect.Type]string{}}
	for _, v := range values {
		t := reflect.TypeOf(v)
		name := t.Name()
		if c.types[name] != nil {
			name = t.String()
		}
		if c.types[name] != nil || c.names[t] != "" {
			panic("canon: two types are named " + name)
		}
		c.types[name], c.names[t] = t, name
	}
	return c
}

// Register adds a user's type, whose unexported fields count too. It takes the label from any type that had it.
func (c *Codec) Register(label string, v any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	name, t := ownPrefix+label, reflect.TypeOf(v)
	if old := c.types[name]; c.names[old] == name {
		delete(c.names, old)
	}
	c.types[name], c.names[t] = t, name
}

// Knows reports whether v's exact type is one of those given to New.
func (c *Codec) Knows(v any) bool {
	name := c.nameOf(reflect.TypeOf(v))
	return name != "" && !strings.HasPrefix(name, ownPrefix)
}

func (c *Codec) nameOf(t reflect.Type) string {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.names[t]
}

func (c *Codec) typeOf(name string) reflect.Type {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.types[name]
}

// Refs keeps the values in interfaces that are not written out, but named.
type Refs interface {
	// Put keeps v, which could not be written for the given reason, and returns its name.
	Put(v any, reason error) (string, error)
	Get(name string) (any, error)
}

// field returns a field of an addressable struct so that it can be read and set, exported or not.
func field(v reflect.Value, i int) reflect.Value {
	f := v.Field(i)
	return reflect.NewAt(f.Type(), f.Addr().UnsafePointer()).Elem()
}

// flat reports whether a type's fields lie beside its name, and not under "value".
func flat(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	_, clash := t.FieldByName(refKey)
	return !clash
}
