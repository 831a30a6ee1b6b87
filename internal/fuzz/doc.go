// Package fuzz holds the fuzz targets of every parser, in one package so that they are compiled once.
// Each gives arbitrary input to a reader, which must refuse it with an *input.Error or return something usable.
//
//	go test ./internal/fuzz -run '^$' -fuzz FuzzTopology -fuzztime 2m
package fuzz
