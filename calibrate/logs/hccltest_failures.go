package logs

import "regexp"

// symptom is a line that tells of a failure.
type symptom struct {
	pattern *regexp.Regexp
	meaning string
	fatal   bool // rows that follow it in the run cannot be trusted
}

// symptoms are tried in order, on a line without its launcher's prefix.
var symptoms = []symptom{
	{regexp.MustCompile(`invalid option|unrecognized option|non-option ARGV-elements:|error in parse_cmd_line`), "unknown flag", false},
	{regexp.MustCompile(`^Error:|^invalid |error in check_cmd_line`), "bad flag value", false},
	{regexp.MustCompile(`^Check whether |error in get_env`), "bad environment variable", false},
	{regexp.MustCompile(`error in device_init`), "a device could not be opened", true},
	{regexp.MustCompile(`HcclGetRootInfo failed|received invalid data from root process`), "no root info, as with a bad HCCL variable", true},
	{regexp.MustCompile(`error in init_hcclComm`), "the communicator could not be created", true},
	{regexp.MustCompile(`hccl_op_base execute failed`), "a collective failed", true},
	{regexp.MustCompile(`memory allocation error`), "out of device memory", true},
	{regexp.MustCompile(`interface return err.*retcode: 7\b`), "a call failed, perhaps because an earlier run left processes behind", true},
	{regexp.MustCompile(`hccl interface return err`), "an HCCL call failed", true},
	{regexp.MustCompile(`acl interface return err`), "a device call failed", true},
	{regexp.MustCompile(`This is an error in `), "the test failed", true},
	{regexp.MustCompile(`total err is [1-9]|check result failed`), wrongResult, false},
	{regexp.MustCompile(`error while loading shared libraries`), "a library is missing", true},
	{
		regexp.MustCompile(`BAD TERMINATION|Segmentation fault|exited on signal|exited with non-zero status|MPI_ABORT was invoked|srun: error:`),
		"a process ended abnormally", true,
	},
}

const wrongResult = "wrong result"

// rankVerdict is how a rank other than the root reports a wrong result. The cells of a row follow, the size first.
var rankVerdict = regexp.MustCompile(`rank[_ ]id (\d+), check result failed,\s*(\d+)\s*\|`)

func symptomOf(line string) (symptom, bool) {
	for _, s := range symptoms {
		if s.pattern.MatchString(line) {
			return s, true
		}
	}
	return symptom{}, false
}
