package script

import (
	"slices"
	"strings"
	"testing"

	"hcclsim/model"
)

func TestWhatAShellCannotReadIsReported(t *testing.T) {
	for text, cause := range map[string]string{
		"\ufeffexport HCCL_BUFFSIZE=400\n":      "byte-order mark",
		"\xff\xfeA\x00=\x001\x00\n\x00":         "UTF-16",
		"#!/bin/sh\rexport HCCL_BUFFSIZE=400\r": "old Mac",
		"\n":                                    "empty",
	} {
		file, err := Read("run.sh", []byte(text), Options{Watch: func(string) bool { return true }})
		if err != nil || !slices.ContainsFunc(file.Findings, func(f model.Finding) bool { return strings.Contains(f.Message, cause) }) {
			t.Errorf("%q: got %v, %v; want a finding with %q", text, file.Findings, err, cause)
		}
	}
}

func TestManifestWithARepeatedKeyIsRefused(t *testing.T) {
	const manifest = "kind: Pod\nspec:\n  containers:\n  - name: a\n    env: []\n    env: []\n"
	_, err := Read("pod.yaml", []byte(manifest), Options{})
	if err == nil || !strings.Contains(err.Error(), "pod.yaml:6: env: is already set on line 5") {
		t.Errorf("got %v", err)
	}
}
