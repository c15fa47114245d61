# This folder is also a project of its own, which live.py commits and measures.
FLAGS = -O2 -falign-functions=64

on_harness: on_harness.c workloads.o
	$(CC) $(FLAGS) $^ -lm -o $@

on_google_benchmark: on_google_benchmark.cpp workloads.o
	$(CXX) $(FLAGS) $^ -lbenchmark -lpthread -o $@

workloads.o: workloads.c workloads.h
	$(CC) $(FLAGS) -c $< -o $@
