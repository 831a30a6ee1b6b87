package model

// DType is the type of a buffer's elements. The zero value is fp16.
type DType uint8

// The data types.
const (
	FP16 DType = iota
	BF16
	FP32
	FP64
	Int8
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	HiF8
	FP8E4M3
	FP8E5M2
	FP8E8M0
)

var dtypeNames = []spelling{
	FP16: {"fp16", "float16", "half"}, BF16: {"bf16", "bfloat16", "bfp16"},
	FP32: {"fp32", "float32", "float"}, FP64: {"fp64", "float64", "double"},
	Int8: {"int8"}, Int16: {"int16"}, Int32: {"int32"}, Int64: {"int64"},
	Uint8: {"uint8"}, Uint16: {"uint16"}, Uint32: {"uint32"}, Uint64: {"uint64"},
	HiF8: {"hif8", "hifloat8"}, FP8E4M3: {"fp8e4m3", "f8e4m3", "float8_e4m3fn"}, FP8E5M2: {"fp8e5m2", "f8e5m2", "float8_e5m2"}, FP8E8M0: {"fp8e8m0"},
}

// DTypes lists every data type.
func DTypes() []DType { return every[DType](dtypeNames) }

// ParseDType reads a data type's name.
func ParseDType(text string) (DType, error) { return parseName[DType]("data type", text, dtypeNames) }

func (d DType) String() string { return dtypeNames[d][0] }

// MarshalText writes the data type's name.
func (d DType) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// Size is the size of one element.
func (d DType) Size() Bytes {
	return [...]Bytes{
		FP16: 2, BF16: 2, FP32: 4, FP64: 8,
		Int8: 1, Int16: 2, Int32: 4, Int64: 8, Uint8: 1, Uint16: 2, Uint32: 4, Uint64: 8,
		HiF8: 1, FP8E4M3: 1, FP8E5M2: 1, FP8E8M0: 1,
	}[d]
}

// Float reports whether the type is a float of 16 bits or more, for which the order of a sum matters.
func (d DType) Float() bool { return d <= FP64 }

// Float8 reports whether the type is a one-byte float. Of Ascend's products, only the 950 has them.
func (d DType) Float8() bool { return d >= HiF8 }

// Reduction is how a reducing operation combines values. The zero value is Sum.
type Reduction uint8

// The reductions.
const (
	Sum Reduction = iota
	Prod
	Max
	Min
)

var reductionNames = []spelling{Sum: {"sum"}, Prod: {"prod", "product"}, Max: {"max"}, Min: {"min"}}

// ParseReduction reads a reduction's name.
func ParseReduction(text string) (Reduction, error) {
	return parseName[Reduction]("reduction", text, reductionNames)
}

func (r Reduction) String() string { return reductionNames[r][0] }

// MarshalText writes the reduction's name.
func (r Reduction) MarshalText() ([]byte, error) { return []byte(r.String()), nil }
