package main

import (
	"bufio"
	"bytes"
	"image"
	"image/png"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// acrossAndRound has a box across 180°, and a ring round the north pole.
const acrossAndRound = `{"type": "MultiPolygon", "coordinates": [
	[[[170, -10], [-170, -10], [-170, 10], [170, 10]]], [[[0, 60], [90, 60], [180, 60], [-90, 60]]]]}`

// shades names the colours along a row of a picture, each run once.
func shades(picture image.Image, row, from, to int) string {
	red := func(column int) uint32 {
		r, _, _, _ := picture.At(min(max(column, from), to-1), row).RGBA()
		return r >> 8
	}
	var names []string
	for column := from; column < to; column++ {
		name := "fill"
		if min(red(column-1), red(column), red(column+1)) < 220 { // a line fades into its neighbours
			name = "line"
		} else if red(column) == 255 {
			name = "paper"
		}
		if len(names) == 0 || names[len(names)-1] != name {
			names = append(names, name)
		}
	}
	return strings.Join(names, " ")
}

func TestPlotDrawsNoSeam(t *testing.T) {
	layer := writeFile(t, filepath.Join(t.TempDir(), "layer.geojson"), acrossAndRound)
	for _, edges := range []string{"wrap", "spherical"} {
		out, err := exec.Command("polyslab", "plot", layer, "--edges", edges, "--extent=160,-5,190,5", "--width", "800", "-o", "-").Output()
		if err != nil {
			t.Fatal(err)
		}
		picture, err := png.Decode(bytes.NewReader(out))
		if err != nil {
			t.Fatal(err)
		}
		if got, want := shades(picture, picture.Bounds().Dy()/2, 150, 700), "paper line fill paper"; got != want {
			t.Errorf("%s: from west to east the picture has %q, want %q", edges, got, want)
		}
	}
}

func TestViewDrawsNoSeam(t *testing.T) {
	layer := writeFile(t, filepath.Join(t.TempDir(), "layer.geojson"), acrossAndRound)
	// The great circle from 0 to 90° east at 60° north reaches 67.8°.
	for edges, at65North := range map[string]string{"wrap": "paper fill paper", "spherical": "paper" + strings.Repeat(" fill line paper line", 4) + " fill paper"} {
		command := exec.Command("polyslab", "view", layer, "--edges", edges, "--listen", "127.0.0.1:0")
		stdout, err := command.StdoutPipe()
		if err == nil {
			err = command.Start()
		}
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() {
			command.Process.Kill()
			command.Wait()
		})
		address, err := bufio.NewReader(stdout).ReadString('\n')
		if err != nil {
			t.Fatal(err)
		}
		const frame = `{"left": -200, "top": 100, "scaleX": 2, "scaleY": -2, "width": 800, "height": 400}`
		reply, err := http.Post(strings.TrimSpace(address)+"regions", "application/json", strings.NewReader(frame))
		if err != nil {
			t.Fatal(err)
		}
		picture, err := png.Decode(reply.Body)
		if reply.Body.Close(); err != nil {
			t.Fatal(err)
		}
		for latitude, want := range map[int]string{
			0: "paper fill line paper line fill paper", 30: "paper", 65: at65North, 90: "paper fill paper", 91: "paper",
		} {
			if got := shades(picture, 2*(100-latitude), 0, 800); got != want {
				t.Errorf("%s: at latitude %d the picture has %q, want %q", edges, latitude, got, want)
			}
		}
	}
}
