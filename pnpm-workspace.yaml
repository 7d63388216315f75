packages:
  - packages/*
  - test
ignoredBuiltDependencies:
  - esbuild
