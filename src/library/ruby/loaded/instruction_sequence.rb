# RubyVM::InstructionSequence: source that is known to compile, and the listing of its ops.

class RubyVM
  class InstructionSequence
    class << self
      def compile(...) = new(...)
      def compile_file(path, _options = nil) = new(File.read(path), path)
      def of(_code) = Perlite.unsupported("RubyVM::InstructionSequence.of")
      def disasm(_code) = Perlite.unsupported("RubyVM::InstructionSequence.disasm: use compile(source).disasm")
      alias disassemble disasm
    end

    attr_reader :path, :first_lineno

    def initialize(source, file = nil, _real_path = nil, line = nil, _options = nil)
      @path, @first_lineno = file || (source.path if File === source) || "<compiled>", line || 1
      @__source = String.new(File === source ? source.read : source)
      @__listing = Perlite.disassemble(@__source, @path, @first_lineno)
    end

    def disasm = @__listing.dup
    alias disassemble disasm
    def label = "<compiled>"
    alias base_label label
    def eval = Perlite.run(@__source, path, first_lineno)
    def inspect = "<RubyVM::InstructionSequence:#{label}@#{path}:#{first_lineno}>"
  end
end
