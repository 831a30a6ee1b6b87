package reports

func (r Plan) compose(d *document) {
	d.title("HCCL plan for %s", r.Inputs.Topology)
	r.print(d.page())
}
