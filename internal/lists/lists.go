// Package lists holds the operations on slices that several packages need, and the standard library lacks.
package lists

import (
	"fmt"
	"slices"
	"strings"
)

// AppendNew appends the items that the list lacks.
func AppendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// Stride is the distance between neighbours, or 0 if the numbers are not evenly spaced.
func Stride(numbers []int) int {
	if len(numbers) < 2 {
		return 1
	}
	stride := numbers[1] - numbers[0]
	for i, number := range numbers {
		if number != numbers[0]+i*stride {
			return 0
		}
	}
	return stride
}

// And joins items as a sentence does.
func And[T any](items []T) string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = fmt.Sprint(item)
	}
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " and " + words[len(words)-1]
}

// GroupBy gathers the items of each key, in the order in which the keys first appear.
func GroupBy[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	places := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, seen := places[k]; !seen {
			places[k], groups = len(groups), append(groups, nil)
		}
		groups[places[k]] = append(groups[places[k]], item)
	}
	return groups
}
