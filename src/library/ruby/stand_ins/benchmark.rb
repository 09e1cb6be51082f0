# Benchmark.realtime.

module Benchmark
  def self.realtime
    start = Process.clock_gettime(Process::CLOCK_MONOTONIC)
    yield
    Process.clock_gettime(Process::CLOCK_MONOTONIC) - start
  end

  def self.method_missing(name, *) = Perlite.unsupported("Benchmark.#{name}")
end
