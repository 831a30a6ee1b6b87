// Package lists holds the operations on slices that several packages need, and the standard library lacks.
package lists

import "slices"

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
