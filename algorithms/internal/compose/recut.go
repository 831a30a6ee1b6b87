package compose

// GCD is the greatest common divisor of the counts: the size of the equal parts into which HCCL cuts unequal superpods.
func GCD(counts ...int) int {
	divisor := 0
	for _, count := range counts {
		for count != 0 {
			divisor, count = count, divisor%count
		}
	}
	return divisor
}
