package model

// Family is the products that share a chip, and so most of their rules. A package that tells products apart
// keeps one table, keyed by family where the products of a family agree.
type Family string

// The families.
const (
	NoFamily     Family = "" // of Generic, or of a product that is not known
	FamilyA3     Family = "a3"
	FamilyA2     Family = "a2"
	Family910    Family = "910"
	Family300I   Family = "300i"
	Family950    Family = "950"
	FamilyNVIDIA Family = "nvidia"
)

// Library is a communication library, with its own selection rules.
type Library uint8

// The libraries.
const (
	NoLibrary Library = iota
	HCCL
	HCCL950 // the 950's HCCL shares the name, but neither selectors nor executors
	NCCL
)

var familyOf = [...]Family{
	Generic: NoFamily,
	A3:      FamilyA3,
	A2:      FamilyA2, A2Box16: FamilyA2,
	Ascend910: Family910, Atlas300TPro: Family910,
	Atlas300IDuo: Family300I,
	Ascend950PR:  Family950, Ascend950DT: Family950,
	A100: FamilyNVIDIA, H100: FamilyNVIDIA, GH200: FamilyNVIDIA, B200: FamilyNVIDIA,
}

var libraryOf = map[Family]Library{
	FamilyA3: HCCL, FamilyA2: HCCL, Family910: HCCL, Family300I: HCCL,
	Family950:    HCCL950,
	FamilyNVIDIA: NCCL,
}

// Family is the product's family.
func (p Product) Family() Family { return familyOf[p] }

// Library is the communication library that the product runs.
func (p Product) Library() Library { return libraryOf[p.Family()] }

// RunsNCCL reports whether the product's library is NCCL.
func (p Product) RunsNCCL() bool { return p.Library() == NCCL }
