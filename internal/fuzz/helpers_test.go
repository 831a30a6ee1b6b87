package fuzz

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"hcclsim/internal/input"
	"hcclsim/model"
)

// accepted reports whether a reader took its input. A refusal must blame the input.
func accepted(t *testing.T, err error) bool {
	t.Helper()
	if _, blamesInput := errors.AsType[*input.Error](err); err != nil && !blamesInput {
		t.Fatalf("refused with a %T, not an *input.Error: %v", err, err)
	}
	return err == nil
}

// samples reads the files that match patterns under the repository's root.
func samples(f *testing.F, patterns ...string) (texts []string) {
	f.Helper()
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(filepath.Join("..", "..", pattern))
		if len(paths) == 0 {
			f.Fatalf("no file matches %s", pattern)
		}
		for _, path := range paths {
			data, err := os.ReadFile(path)
			if err != nil {
				f.Fatal(err)
			}
			texts = append(texts, string(data))
		}
	}
	return texts
}

func seed(f *testing.F, texts ...string) {
	for _, text := range texts {
		f.Add(text)
	}
}

// write saves text in a folder that all of a target's runs share, for readers that take a path.
func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func productAt(index uint8) model.Product {
	products := model.Products()
	return products[int(index)%len(products)]
}
