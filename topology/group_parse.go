package topology

import (
	"fmt"
	"strconv"
	"strings"

	"hcclsim/internal/input"
)

// ParseGroup reads "SIZE" or "SIZE:STRIDE". The stride is 1 if left out.
func ParseGroup(text string) (size, stride int, err error) {
	left, right, strided := strings.Cut(text, ":")
	if !strided {
		right = "1"
	}
	size, sizeErr := strconv.Atoi(strings.TrimSpace(left))
	stride, strideErr := strconv.Atoi(strings.TrimSpace(right))
	if sizeErr != nil || strideErr != nil || size < 1 || stride < 1 {
		return 0, 0, &input.Error{
			Problem: fmt.Sprintf("%q is not a group", text),
			Fix:     "write SIZE or SIZE:STRIDE with positive whole numbers, such as 8 or 4:16",
		}
	}
	return size, stride, nil
}
