module github.com/soakctl/soakctl/cmd/soak-bench

go 1.26.0

require github.com/soakctl/soakctl v0.0.0

replace github.com/soakctl/soakctl => ../..
