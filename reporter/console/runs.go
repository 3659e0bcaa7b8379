package console

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/soakctl/soakctl/bus/statedir"
	"github.com/soakctl/soakctl/reporter"
	"github.com/soakctl/soakctl/reporter/web"
)

// pageOfRuns is how many reports one request reads.
const pageOfRuns = 25

type runList struct {
	Runs []line `json:"runs"`
	// More counts the older ones.
	More int `json:"more"`
}

// runs leaves out the soak that is running, whose log has no end yet.
func (s *server) runs(r *http.Request) (runList, error) {
	ids, err := s.shelf.ids()
	current, _ := statedir.Running(s.StateDir)
	ids = slices.DeleteFunc(ids, func(id string) bool {
		return strings.HasSuffix(current.Log, "/"+id+logSuffix) && s.shelf.record(id).report() == ""
	})
	if after := r.URL.Query().Get("after"); after != "" {
		ids = slices.DeleteFunc(ids, func(id string) bool { return id >= after })
	}
	count, bad := strconv.Atoi(r.URL.Query().Get("count"))
	if bad != nil {
		count = pageOfRuns
	}
	count = min(max(count, 0), pageOfRuns, len(ids))
	list := runList{Runs: []line{}, More: len(ids) - count}
	for _, id := range ids[:count] {
		list.Runs = append(list.Runs, s.shelf.line(id, s.shelf.record(id)))
	}
	return list, err
}

// find looks an id up among those that the console lists, so that no request names a path.
// A night's run has the id DATE/LEG.
func (s *server) find(ctx context.Context, id string) (record, error) {
	missing := refuse(http.StatusNotFound, "this workspace has no run %q", id)
	date, name, nightly := strings.Cut(id, "/")
	if !nightly {
		ids, err := s.shelf.ids()
		if !slices.Contains(ids, id) {
			return nil, errors.Join(missing, err)
		}
		return s.shelf.record(id), nil
	}
	history, err := s.Nights(ctx)
	for _, night := range history.Nights {
		for _, leg := range night.Legs {
			if night.Date == date && leg.Name == name {
				f := leg.Files
				return record{".json": f.JSON, ".md": f.Markdown, ".html": f.HTML, logSuffix: f.Log, ".csv": f.CSV}, nil
			}
		}
	}
	return nil, errors.Join(missing, err)
}

// shownRun is a finished run, as it was judged when it ran.
type shownRun struct {
	View web.View `json:"view"`
	// Judgeable says that its log or its readings are at hand.
	Judgeable bool `json:"judgeable"`
	evidence  string
}

func (s *server) run(r *http.Request) (shownRun, error) {
	return s.show(r.Context(), r.URL.Query().Get("id"))
}

func (s *server) show(ctx context.Context, id string) (shownRun, error) {
	files, err := s.find(ctx, id)
	if err != nil {
		return shownRun{}, err
	}
	shown := shownRun{evidence: files.evidence(), Judgeable: files.evidence() != ""}
	if files.report() == "" {
		shown.View, err = s.judge(ctx, id, nil)
		return shown, err
	}
	// The list and the page must agree, whatever has been overwritten since.
	if shown.View, err = files.drawn(); err == nil && shown.View.Outcome == s.shelf.line(id, files).Outcome {
		return shown, nil
	}
	document, err := files.document(reporter.ReadJSON)
	if err == nil {
		shown.View = document.View()
	}
	return shown, err
}

// evidence gives the path of the file from which a run can be judged.
func (s *server) evidence(ctx context.Context, id string) (string, error) {
	files, err := s.find(ctx, id)
	if err == nil && files.evidence() == "" {
		err = refuse(http.StatusNotFound, "the run's log and readings are gone, so it cannot be judged")
	}
	return files.evidence(), err
}

func (s *server) judge(ctx context.Context, id string, limits *Limits) (web.View, error) {
	path, err := s.evidence(ctx, id)
	if err != nil {
		return web.View{}, err
	}
	s.judging.Lock()
	defer s.judging.Unlock()
	return s.Judge.Again(ctx, path, limits)
}

func (s *server) limits(r *http.Request) (Limits, error) {
	path, err := s.evidence(r.Context(), r.URL.Query().Get("id"))
	if err != nil {
		return Limits{}, err
	}
	return s.Judge.Limits(r.Context(), path)
}

func (s *server) judgeAgain(r *http.Request) (web.View, error) {
	limits, err := body[Limits](r)
	if err != nil {
		return web.View{}, err
	}
	return s.judge(r.Context(), r.URL.Query().Get("id"), &limits)
}

type sideBySide struct {
	A web.View `json:"a"`
	B web.View `json:"b"`
	Comparison
}

func (s *server) compare(r *http.Request) (sideBySide, error) {
	a, errA := s.show(r.Context(), r.URL.Query().Get("a"))
	b, errB := s.show(r.Context(), r.URL.Query().Get("b"))
	if err := errors.Join(errA, errB); err != nil {
		return sideBySide{}, err
	}
	pair := sideBySide{A: a.View, B: b.View}
	if !a.Judgeable || !b.Judgeable {
		pair.Incomparable = "a run's log and readings are gone"
		return pair, nil
	}
	s.judging.Lock()
	defer s.judging.Unlock()
	var err error
	if pair.Comparison, err = s.Judge.Compare(r.Context(), a.evidence, b.evidence); err != nil {
		pair.Comparison = Comparison{Incomparable: err.Error()}
	}
	return pair, nil
}
