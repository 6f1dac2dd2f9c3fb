package kernel

// Families lets the suite check that it leaves none out.
var Families = families
