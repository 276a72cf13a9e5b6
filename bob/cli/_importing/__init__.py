"""The work of `bob import`. It is a package so that `bob --help`, which loads this folder's modules, stays quick."""
