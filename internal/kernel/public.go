package kernel

import (
	"fmt"
	"reflect"
	"strings"
)

// publicPackage is the import path of package kernels, which imports this one.
var publicPackage = strings.TrimSuffix(reflect.TypeFor[Kernel]().PkgPath(), "internal/kernel") + "kernels"

// Of checks a kernels.Kernel, which must not be nil, and takes it apart. The kernels of that package are
// recognised by their exact types. Any other value is a user's own code, even if it embeds one of them.
func Of(value Evaluator) (Kernel, error) {
	public := reflect.Indirect(reflect.ValueOf(value))
	name := public.Type().Name()
	zero := families[name]
	if zero == nil || public.Type().PkgPath() != publicPackage {
		return ownKernel(name, value), nil
	}
	k := Kernel{Name: name, origin: public.Interface()}
	err := k.read(reflect.New(reflect.TypeOf(zero)).Elem(), public)
	if err != nil {
		return Kernel{}, fmt.Errorf("%s: %w", name, err)
	}
	return k, nil
}

// read sets k's family and bandwidth from a public value, by way of a blank value of the family's type.
func (k *Kernel) read(family, public reflect.Value) (err error) {
	for i := range family.NumField() {
		family.Field(i).Set(public.FieldByName(family.Type().Field(i).Name))
	}
	k.Family, err = family.Interface().(Family).resolve()
	if err != nil || !k.hasBandwidth() {
		return err
	}
	gamma, scale := public.FieldByName("Gamma").Float(), public.FieldByName("Scale").Float()
	return k.setBandwidth(gamma, scale, Learning(public.FieldByName("Learn").String()))
}

// Public returns the kernels.Kernel that k is, in canonical form: with its defaults
// filled in, and with γ itself or else the multiple of the data's, unless that is left open.
func (k Kernel) Public() Evaluator {
	if _, own := k.Family.(Own); own {
		return k.origin.(Evaluator)
	}
	public, family := reflect.New(reflect.TypeOf(k.origin)).Elem(), reflect.ValueOf(k.Family)
	for i := range family.NumField() {
		public.FieldByName(family.Type().Field(i).Name).Set(family.Field(i))
	}
	if k.hasBandwidth() {
		public.FieldByName("Gamma").SetFloat(k.Gamma)
		public.FieldByName("Learn").SetString(string(k.Learn))
		if !k.open {
			public.FieldByName("Scale").SetFloat(k.Scale)
		}
	}
	return public.Interface().(Evaluator)
}
