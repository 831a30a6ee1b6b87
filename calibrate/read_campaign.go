package calibrate

import "hcclsim/internal/input"

func readCampaign(_ *Measurements, dir string) error {
	return &input.Error{File: dir, Problem: "is a folder", Fix: "name the files in it"}
}
