package model

import (
	"hcclsim/internal/input"
)

// spelling is a value's own name, followed by the other names that people use for it.
type spelling []string

// parseName finds text among the spellings, whatever its case, spaces, hyphens and underscores.
// The result is the index of the match.
func parseName[T ~uint8](what, text string, spellings []spelling) (T, error) {
	var names []string
	key := input.Key(text)
	for value, forms := range spellings {
		for _, form := range forms {
			if input.Key(form) == key {
				return T(value), nil
			}
		}
		if len(forms) > 0 {
			names = append(names, forms[0])
		}
	}
	return 0, input.Unknown(what, text, names)
}

// every lists the values of an enumeration that have a name.
func every[T ~uint8](spellings []spelling) []T {
	var values []T
	for value, forms := range spellings {
		if len(forms) > 0 {
			values = append(values, T(value))
		}
	}
	return values
}
