package model

// Product is a kind of server, with one link graph. A new one also needs its family, in family.go.
type Product uint8

// The products. Generic is a textbook network of one-rank servers.
const (
	Generic Product = iota
	A3
	A2
	A2Box16
	Ascend910
	Atlas300TPro
	Atlas300IDuo
	Ascend950PR
	Ascend950DT
	A100
	H100
	GH200
	B200
)

var productNames = []spelling{
	Generic: {"generic"},
	A3:      {"a3", "910C", "Ascend 910C", "Atlas A3", "Atlas 800T A3", "Atlas 800I A3", "Atlas 900 A3", "CloudMatrix384"},
	A2: {"a2", "910B", "Ascend 910B", "Atlas A2", "Atlas 800T A2", "Atlas 800I A2", "Atlas 900 A2",
		"910B1", "910B2", "910B3", "910B4", "Ascend910B1", "Ascend910B2", "Ascend910B3", "Ascend910B4"},
	A2Box16:      {"a2-box16", "Atlas 200T A2 Box16"},
	Ascend910:    {"910", "910A", "Ascend 910"},
	Atlas300TPro: {"300t-pro", "Atlas 300T Pro"},
	Atlas300IDuo: {"300i-duo", "300i", "310P", "Atlas 300I Duo"},
	Ascend950PR:  {"950pr", "Ascend 950PR"},
	Ascend950DT:  {"950dt", "950", "Ascend 950DT", "Ascend 950"},
	A100:         {"a100"},
	H100:         {"h100"},
	GH200:        {"gh200"},
	B200:         {"b200"},
}

// Products lists every product.
func Products() []Product { return every[Product](productNames) }

// ParseProduct reads a product's name, or one of its trade names.
func ParseProduct(text string) (Product, error) {
	return parseName[Product]("product", text, productNames)
}

func (p Product) String() string { return productNames[p][0] }

// MarshalText writes the product's name.
func (p Product) MarshalText() ([]byte, error) { return []byte(p.String()), nil }
