package main

import (
	"context"
	"encoding/json"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"hcclsim/internal/testenv"
)

// inspector loads a report at a phone's and a desktop's width, and writes down what the browser made of it.
const inspector = `<!DOCTYPE html><meta charset="utf-8"><link rel="icon" href="data:,"><output></output>
<iframe src="/index.html" width="360"></iframe><iframe src="/index.html" width="1280"></iframe>
<script>
onload = () => document.querySelector("output").textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(frame => {
  const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  return {
    width: frame.clientWidth,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    title: page.querySelector("h1").innerText,
    section: page.querySelector("h2").innerText,
    code: all("main pre").map(pre => pre.innerText),
    foreign: all("script, img, link, iframe, i").length,
    plots: Object.fromEntries(all("figure").map(f => [f.id, f.querySelector("svg").getBoundingClientRect().width])),
  };
}));
</script>`

type browserView struct {
	Width, Overflow, Foreign int
	Title, Section           string
	Code                     []string
	Plots                    map[string]float64 // widths
}

func findBrowser(t *testing.T) string {
	t.Helper()
	return testenv.Program(t, "chromium", "chromium-browser", "google-chrome")
}

// inspect serves a page without the files beside it, and fails if the browser asks for any.
func inspect(t *testing.T, browser, page string) (views []browserView) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, known := map[string]string{"/": inspector, "/index.html": page}[r.URL.Path]
		if !known {
			t.Errorf("the page asks for %s", r.URL)
		}
		w.Header().Set("Content-Type", "text/html")
		_, _ = io.WriteString(w, body) // a failure shows as a missing page
	}))
	defer server.Close()
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(), "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium refuses to start as root without it
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, browser, append(args, server.URL)...).Output()
	match := regexp.MustCompile(`<output>(.+)</output>`).FindSubmatch(dom)
	if err != nil || match == nil {
		t.Fatalf("%s: %v\n%s", browser, err, dom)
	}
	if err := json.Unmarshal([]byte(html.UnescapeString(string(match[1]))), &views); err != nil || len(views) != 2 {
		t.Fatalf("%v: %s", err, match[1])
	}
	return views
}

func TestPlanPageInABrowser(t *testing.T) {
	browser := findBrowser(t)
	topo := writeFile(t, `集群 <i>&amp;"<img src=x>.yaml`, "product: a3\nsuperpods: 2\nservers_per_superpod: [4, 3]\n")
	dir := filepath.Join(t.TempDir(), "report")
	stdout := succeed(t, "plan", "--topo", topo, "--op", "allreduce", "--size", "16MiB..1GiB", "--report", dir)
	for _, view := range inspect(t, browser, folderContents(t, dir)["index.html"]) {
		if view.Section != "Recommendation" || len(view.Code) != 2 {
			t.Errorf("at %d px the page starts with %q, and has these lines to copy: %q", view.Width, view.Section, view.Code)
		}
		for _, start := range []string{"export HCCL_ALGO=", `"hccl_algo": `} {
			i := slices.IndexFunc(view.Code, func(code string) bool { return strings.HasPrefix(code, start) })
			if i < 0 || !strings.Contains(stdout, view.Code[i]+"\n") {
				t.Errorf("at %d px no line of %q starts with %q and is the terminal's:\n%s", view.Width, view.Code, start, stdout)
			}
		}
		if !strings.HasSuffix(view.Title, topo) || view.Foreign > 0 {
			t.Errorf("at %d px the file's name reads %q, and made %d elements", view.Width, view.Title, view.Foreign)
		}
		if view.Overflow > 0 {
			t.Errorf("at %d px the page is %d px too wide", view.Width, view.Overflow)
		}
		for _, name := range []string{"winners", "allreduce-gain", "allreduce-latency", "allreduce-bandwidth", "cluster"} {
			if view.Plots[name] < 300 {
				t.Errorf("at %d px the plot %s is %g px wide", view.Width, name, view.Plots[name])
			}
		}
	}
}
