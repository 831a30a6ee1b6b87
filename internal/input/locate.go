package input

import "errors"

// At returns err as an Error that names where the bad value stood. What err
// already says of its place is kept.
func At(err error, file string, line int, field string) error {
	if err == nil {
		return nil
	}
	located := Error{Problem: err.Error()}
	if inner, ok := errors.AsType[*Error](err); ok {
		located = *inner
	}
	if located.File == "" {
		located.File, located.Line = file, line
	}
	if located.Field == "" {
		located.Field = field
	}
	return &located
}

// InFlag is At for a command-line flag, named with its dashes.
func InFlag(err error, flag string) error { return At(err, "", 0, flag) }
