package kernel

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// publicPackage is the import path of package kernels, which imports this one.
var publicPackage = strings.TrimSuffix(reflect.TypeFor[Kernel]().PkgPath(), "internal/kernel") + "kernels"

// mostDepth is how deeply kernels may lie within each other. It ends the descent into one that holds itself.
const mostDepth = 10

var (
	errTooDeep = fmt.Errorf("kernels lie more than %d deep within each other, or one holds itself", mostDepth)
	errNil     = errors.New("it is nil; give a kernel, such as kernels.RBF{}")
)

// Of checks a kernels.Kernel and takes it apart. The kernels of that package are recognised
// by their exact types. Any other value is a user's own code, even if it embeds one of them.
func Of(value Evaluator) (Kernel, error) {
	k, err := takeApart(value, 0)
	if errors.Is(err, errTooDeep) {
		return Kernel{}, errTooDeep // without the path to it
	}
	if err == nil {
		k, err = k.resolve()
	}
	return k, err
}

// Copy returns a kernel that shares nothing with the given one but a user's own
// code, and has no pointer where a value would do. It is neither checked nor given its defaults.
func Copy(value Evaluator) Evaluator {
	k, err := takeApart(value, 0)
	if err != nil {
		return value // Of will refuse it
	}
	return k.Public()
}

// takeApart copies a public value into its family's type, and checks nothing but its depth. Nil gives no kernel.
func takeApart(value Evaluator, depth int) (Kernel, error) {
	if depth > mostDepth {
		return Kernel{}, errTooDeep
	}
	public := reflect.Indirect(reflect.ValueOf(value))
	if !public.IsValid() {
		return Kernel{}, nil
	}
	name := public.Type().Name()
	if families[name] == nil || public.Type().PkgPath() != publicPackage {
		return ownKernel(name, withoutPointer(value)), nil
	}
	family := reflect.New(reflect.TypeOf(families[name])).Elem()
	if err := transfer(family, public, depth); err != nil {
		return Kernel{}, err
	}
	k := Kernel{Family: family.Interface().(Family), Name: name, publicType: public.Type()}
	if k.hasBandwidth() {
		k.Gamma = public.FieldByName("Gamma").Float()
		k.Scale = public.FieldByName("Scale").Float()
		k.Learn = Learning(public.FieldByName("Learn").String())
	}
	return k, nil
}

// withoutPointer returns what a pointer leads to, if that has all the same methods.
func withoutPointer(value Evaluator) Evaluator {
	given := reflect.ValueOf(value)
	target := reflect.Indirect(given)
	if target.NumMethod() < given.NumMethod() {
		return value
	}
	return target.Interface().(Evaluator)
}

// resolve checks k and the kernels within it, and fills in their defaults.
func (k Kernel) resolve() (_ Kernel, err error) {
	if !k.Present() {
		return k, errNil
	}
	name := k.Name
	k, err = k.changeParts(Kernel.resolve)
	if err == nil {
		k.Family, err = k.Family.resolve()
	}
	if err == nil && k.hasBandwidth() {
		err = k.resolveBandwidth()
	}
	if err != nil {
		return Kernel{}, fmt.Errorf("%s: %w", name, err)
	}
	return k, nil
}

// Public returns the kernels.Kernel that k is, in canonical form: with its defaults
// filled in, and with γ itself or else the multiple of the data's, unless that is left open.
func (k Kernel) Public() Evaluator {
	if k.publicType == nil {
		return k.verbatim
	}
	public := reflect.New(k.publicType).Elem()
	_ = transfer(public, reflect.ValueOf(k.Family), 0) // only taking a kernel apart can fail
	if k.hasBandwidth() {
		public.FieldByName("Gamma").SetFloat(k.Gamma)
		public.FieldByName("Learn").SetString(string(k.Learn))
		if !k.open {
			public.FieldByName("Scale").SetFloat(k.Scale)
		}
	}
	return public.Interface().(Evaluator)
}

// transfer makes a deep copy between a public value and its family's, in either direction.
// It copies the fields that both have, and takes apart or puts together the kernels within.
func transfer(dst, src reflect.Value, depth int) (err error) {
	switch from := src.Interface().(type) {
	case Kernel:
		if from.Present() {
			dst.Set(reflect.ValueOf(from.Public()))
		}
		return nil
	case map[string]float64:
		dst.Set(reflect.ValueOf(maps.Clone(from)))
		return nil
	}
	switch src.Kind() {
	case reflect.Interface:
		value, _ := src.Interface().(Evaluator)
		*dst.Addr().Interface().(*Kernel), err = takeApart(value, depth+1)
	case reflect.Slice:
		if src.Len() > 0 {
			dst.Set(reflect.MakeSlice(dst.Type(), src.Len(), src.Len()))
		}
		for i := 0; i < src.Len() && err == nil; i++ {
			err = transfer(dst.Index(i), src.Index(i), depth)
		}
	case reflect.Struct:
		for i := 0; i < src.NumField() && err == nil; i++ {
			field := dst.FieldByName(src.Type().Field(i).Name)
			if field.IsValid() {
				err = transfer(field, src.Field(i), depth)
			}
		}
	default:
		dst.Set(src)
	}
	return err
}

// composite is a family that holds other kernels.
type composite interface {
	parts() []Kernel
	withParts([]Kernel) Family
}

// parts returns the kernels that k holds, and not those within them.
func (k Kernel) parts() []Kernel {
	if c, ok := k.Family.(composite); ok {
		return c.parts()
	}
	return nil
}

// within returns k and every kernel within it.
func (k Kernel) within() []Kernel {
	all := []Kernel{k}
	for _, part := range k.parts() {
		all = append(all, part.within()...)
	}
	return all
}

// changeParts returns k with what f makes of each of its parts, or the first error.
func (k Kernel) changeParts(f func(Kernel) (Kernel, error)) (_ Kernel, err error) {
	c, ok := k.Family.(composite)
	if !ok {
		return k, nil
	}
	parts := slices.Clone(c.parts())
	for i, part := range parts {
		parts[i], err = f(part)
		if err != nil {
			return k, fmt.Errorf("part %d: %w", i, err)
		}
	}
	k.Family = c.withParts(parts)
	return k, nil
}

// rewrite returns what f makes of k and of every kernel within it, the innermost first.
func (k Kernel) rewrite(f func(Kernel) Kernel) Kernel {
	k, _ = k.changeParts(func(part Kernel) (Kernel, error) { return part.rewrite(f), nil })
	return f(k)
}
