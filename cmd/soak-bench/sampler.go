package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/soakctl/soakctl/bus"
	"github.com/soakctl/soakctl/bus/event"
)

// compareSampler sets the whole sampler process beside process-exporter, on the same clients.
func compareSampler(ctx context.Context, b *bench) ([]row, error) {
	clients, readings := size(b, 200, 20), size(b, 20, 3)
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	soak, err := b.standSoak(ctx, clients)
	if err != nil {
		return nil, err
	}
	spent, err := soak.observe(readings)
	var theirs float64
	if err == nil {
		theirs, err = exporterMilliseconds(ctx, soak.dir, clients, readings)
	}
	return []row{{
		work: fmt.Sprintf("one reading of %d clients", clients), unit: "CPU ms",
		ours: spent.cpu[bus.Program(event.Sampler)].Seconds() * 1e3 / float64(readings),
		peer: "process-exporter", theirs: theirs, atMost: 1.0 / 5,
	}}, soak.stop(err)
}

// exporterMilliseconds gives the exporter's processor time for each scrape, with
// a group for each client and without the costly figures that we do not read.
func exporterMilliseconds(ctx context.Context, dir string, clients, scrapes int) (float64, error) {
	config := filepath.Join(dir, "exporter.yaml")
	groups := fmt.Sprintf("process_names:\n- {name: '{{.Matches.Client}}', cmdline: ['%s/(?P<Client>c\\d+)$']}\n", dir)
	if err := os.WriteFile(config, []byte(groups), 0o600); err != nil {
		return 0, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	address := listener.Addr().String()
	_ = listener.Close()
	exporter := exec.CommandContext(ctx, "prometheus-process-exporter",
		"-config.path", config, "-web.listen-address", address, "-threads=false", "-gather-smaps=false")
	if err := exporter.Start(); err != nil {
		return 0, fmt.Errorf("%w: apt-get install prometheus-process-exporter", err)
	}
	defer func() {
		_ = exporter.Process.Kill()
		_ = exporter.Wait()
	}()
	// Without compression, which would be the exporter's cost too.
	client := http.Client{Transport: &http.Transport{DisableCompression: true}, Timeout: time.Minute}
	scrape := func() error {
		response, err := client.Get("http://" + address + "/metrics")
		if err != nil {
			return err
		}
		defer response.Body.Close()
		page, err := io.ReadAll(response.Body)
		if found := strings.Count(string(page), "\nnamedprocess_namegroup_open_filedesc{"); err == nil && found != clients {
			return fmt.Errorf("process-exporter sees %d of %d clients", found, clients)
		}
		return err
	}
	var failure error
	if err := poll(ctx, func() bool { failure = scrape(); return failure == nil }); err != nil {
		return 0, errors.Join(err, failure)
	}
	before, beforeErr := runningCPU(exporter.Process.Pid)
	for range scrapes {
		if err := scrape(); err != nil {
			return 0, err
		}
	}
	after, afterErr := runningCPU(exporter.Process.Pid)
	return (after - before).Seconds() * 1e3 / float64(scrapes), errors.Join(beforeErr, afterErr)
}
