# report.rb LOG FILE: runs one file of ruby/spec. Each example adds a line to LOG: its description, a tab, and why it
# failed, if it did. An error outside any example is reported under "(the file)".
log, file = ARGV.shift(2)
require "mspec"

class SpecReport
  def initialize(log)
    @log = File.open(log, "wb")
    @log.sync = true
  end

  def before(_example) = @problem = nil
  def after(example) = record(example.description, @problem)
  def unload = (record("(the file)", @outside) if @outside)

  def exception(state)
    place = state.exception.backtrace&.find { |line| line.include?("/ruby/") }.to_s[/\w+\.rb:\d+/]
    problem = "#{place}: #{state.message.b}"
    state.it.empty? ? @outside ||= problem : @problem ||= problem
  end

  private

  def record(description, problem)
    @log.write(description.b.tr("\t\n\r", " "), "\t", problem.to_s.b.tr("\t\n\r", " ")[0, 300], "\n")
  end
end

report = SpecReport.new(log)
%i[before after exception unload].each { |event| MSpec.register(event, report) }
MSpec.register_files([file])
MSpec.process
