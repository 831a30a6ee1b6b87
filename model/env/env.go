// Package env reads and writes HCCL's environment variables, and NCCL's few. It refuses what HCCL's own
// parser refuses, and tells a value that merely parses from one that has an effect on a product.
package env

import (
	"fmt"
	"strings"

	"hcclsim/internal/input"
)

// Var is one variable, with its value exactly as the process would see it.
type Var struct{ Name, Value string }

// ParseVar reads NAME=VALUE. The value is everything after the first equals sign, untrimmed.
func ParseVar(text string) (Var, error) {
	name, value, found := strings.Cut(text, "=")
	if !found || !isShellName(name) {
		return Var{}, &input.Error{
			Problem: fmt.Sprintf("%q is not NAME=VALUE", text),
			Fix:     "write it like HCCL_BUFFSIZE=400",
		}
	}
	return Var{Name: name, Value: value}, nil
}

func (v Var) String() string { return v.Name + "=" + v.Value }

// Export is a shell command that sets the variable. The shell expands nothing in it.
func (v Var) Export() string { return "export " + v.Assignment() }

// Assignment is NAME=VALUE as a shell would read it.
func (v Var) Assignment() string {
	name := v.Name
	if !isShellName(name) {
		name = inQuotes(name)
	}
	return name + "=" + inQuotes(v.Value)
}

func isShellName(name string) bool {
	const digits, letters = "0123456789", "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	return name != "" && strings.Contains(letters, name[:1]) && strings.Trim(name, letters+digits) == ""
}
