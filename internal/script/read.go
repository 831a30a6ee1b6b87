package script

import "hcclsim/internal/input"

// Read works out the jobs of a file. Give it the file's bytes as they are: line ends matter to a shell.
func Read(name string, _ []byte, _ Options) (File, error) {
	return File{}, &input.Error{File: name, Problem: "scripts cannot be read yet"}
}
