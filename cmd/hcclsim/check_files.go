package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/planner/check"
	"hcclsim/reports"
	"hcclsim/scenarios/errorlog"
	"hcclsim/scenarios/workload"
)

// checkFiles is what check was given: launch files, which are held whole, and logs, of which only the errors are kept.
type checkFiles struct {
	format   string
	launches []check.File
	logs     []string
	errors   errorlog.Errors
}

func (c *checkFiles) read(command *cobra.Command, paths []string) error {
	for _, path := range paths {
		if err := c.open(command, path); err != nil {
			return err
		}
	}
	return nil
}

func (c *checkFiles) open(command *cobra.Command, path string) error {
	if path == "-" {
		return c.add(command.Context(), "stdin", command.InOrStdin())
	}
	file, err := os.Open(path)
	if err != nil {
		return input.Unreadable(path, err)
	}
	defer func() { _ = file.Close() }()
	return c.add(command.Context(), path, file)
}

func (c *checkFiles) add(ctx context.Context, name string, file io.Reader) error {
	stream := bufio.NewReaderSize(file, errorlog.HeadSize)
	head, err := stream.Peek(errorlog.HeadSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return input.Unreadable(name, err)
	}
	if c.format == check.LogFormat || c.format == "" && errorlog.IsLog(name, head) {
		c.logs = append(c.logs, name)
		return c.errors.Read(ctx, name, stream)
	}
	data, err := input.ReadAll(name, stream)
	c.launches = append(c.launches, check.File{Name: name, Data: data})
	return err
}

func (c *checkFiles) explainLogs(product *model.Product, shape *workload.Model) *check.LogResult {
	return check.Logs(check.LogRequest{Files: c.logs, Errors: c.errors.Groups(), Product: product, Model: shape})
}

// runOnLogs is check for logs alone, which need no product.
func (f *checkFlags) runOnLogs(command *cobra.Command, files checkFiles) error {
	if err := refuseFlags(command, "is about a launch, and only logs were given", "leave it out, or add the launch script",
		"workload", "moe-rule"); err != nil {
		return err
	}
	var product *model.Product
	if f.cluster.topo != "" || f.cluster.product != nil {
		var target check.Request
		if err := f.readTarget(command, &target); err != nil {
			return err
		}
		product = &target.Product
	}
	shape, err := openModel(f.model)
	if err != nil {
		return err
	}
	result := files.explainLogs(product, shape)
	if err := f.output.write(command, reports.CheckLog{LogResult: result}); err != nil {
		return err
	}
	if count := (&check.Result{Findings: result.Plain()}).Count(model.Error); count > 0 {
		return fmt.Errorf("check found %d error(s)", count)
	}
	return nil
}
