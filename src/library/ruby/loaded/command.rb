# The arguments of spawn, exec, system and backticks, made into a plan for starting a program.

class Perlite::Command
  SHELL_SYNTAX = /[*?{}\[\]<>()~&|\\$;'`"\n#]|\A\s*\w+=/n
  SHELL_WORDS = %w[
    ! . : alias bg break case cd command continue do done elif else esac eval exec exit export fc fg fi for getopts hash
    if in jobs read readonly return set shift then times trap type ulimit umask unalias unset until wait while
  ].freeze
  STANDARD = { in: 0, out: 1, err: 2 }.freeze

  # What messages call the command.
  attr_reader :name

  def initialize(arguments)
    arguments = arguments.dup
    @plan = { redirections: [], aliases: [], closed: [], limits: [] }
    @files, @targets = [], []
    options = arguments.pop if arguments.size > 1 && (arguments[-1] = hash_in(arguments[-1]) || arguments[-1]).is_a?(Hash)
    variables = hash_in(arguments.first)&.tap { arguments.shift }
    raise ArgumentError, "wrong number of arguments (given 0, expected 1+)" if arguments.empty?
    read_words(*arguments)
    options&.each { |key, value| read_option(key, value) }
    read_environment(variables || {})
  end

  # Gives the child. If its program cannot start, the child has ended, and its status is in `$?`.
  def spawn
    child, error = with_files { Process.__spawn(@plan) }
    return child unless error
    Process.__reap(child)
    raise failure(error)
  end

  def exec = raise(failure(with_files { Process.__exec(@plan) }))

  private

  def hash_in(value) = (Hash.try_convert(value) unless String === value || Array === value)

  def failure(number)
    folder = @plan[:chdir]
    SystemCallError.new(folder && !File.directory?(folder) ? folder : name, number)
  end

  def word(value)
    text = Perlite.string(value)
    raise ArgumentError, "string contains null byte" if text.b.include?("\0")
    text
  end

  def read_words(first, *others)
    pair = Array.try_convert(first)
    raise ArgumentError, "wrong first argument" if pair && pair.size != 2
    @name = word(File.path(pair ? pair[0] : first))
    return read_line(@name) if others.empty? && !pair
    @plan.update(program: @name, arguments: [pair ? word(pair[1]) : @name, *others.map { |other| word(other) }])
  end

  def read_line(line)
    words = line.b.split(/[ \t]+/).reject(&:empty?)
    if line.b.match?(SHELL_SYNTAX) || SHELL_WORDS.include?(words.first)
      @plan.update(program: "/bin/sh", arguments: ["sh", "-c", line])
    else
      @name = (words.first || "").dup.force_encoding(line.encoding)
      @plan.update(program: @name, arguments: words)
    end
  end

  def read_environment(changes)
    changes = changes.to_h do |name, value|
      raise ArgumentError, "environment name contains a equal : #{name}" if (name = word(name)).include?("=")
      [name.b, value.nil? ? nil : word(value)]
    end
    inherited = @plan[:unsetenv_others] ? {} : Perlite.environment.to_h { |name, value| [name.b, value] }
    @plan[:environment] = inherited.merge(changes).compact.map { |name, value| name + "=" + value.b }
    @plan[:search_path] = changes["PATH"] || ENV["PATH"]
  end

  def read_option(key, value)
    case key
    when :in, :out, :err, Integer, IO, Array then redirect([*(Array === key ? key : [key])].map { descriptor(it) }, value)
    when :chdir then @plan[key] = File.path(value)
    when :umask then @plan[key] = Perlite.integer(value)
    when :uid then @plan[key] = Process::UID.__number(value)
    when :gid then @plan[key] = Process::GID.__number(value)
    when :pgroup then @plan[key] = process_group(value)
    when :unsetenv_others, :close_others then @plan[key] = boolean(key, value)
    when Symbol then read_limit(key, value)
    else redirect([descriptor(IO.try_convert(key) || raise(ArgumentError, "wrong exec option"))], value)
    end
  end

  def boolean(key, value)
    value in true | false | nil or raise ArgumentError, "expected true or false as #{key}: #{value.inspect}"
    value
  end

  def process_group(value)
    return value && 0 if value in true | false | nil
    raise ArgumentError, "negative process group ID : #{value}" if (value = Perlite.integer(value)) < 0
    value
  end

  def read_limit(key, value)
    raise ArgumentError, "wrong exec option symbol: #{key}" unless key.start_with?("rlimit_")
    raise ArgumentError, "wrong exec rlimit option: #{key}" unless Process.const_defined?(key.upcase)
    soft, hard = value
    @plan[:limits] << [Process.const_get(key.upcase), soft, hard || soft]
  end

  def descriptor(given)
    number = case given
             when Symbol then STANDARD.fetch(given) { raise ArgumentError, "wrong exec redirect" }
             when Integer then given
             else Perlite.descriptor_of(IO.try_convert(given) || raise(ArgumentError, "wrong exec redirect"))
             end
    raise ArgumentError, "negative file descriptor" if number < 0
    number
  end

  def redirect(targets, source)
    twice = (targets & @targets).first and raise ArgumentError, "fd #{twice} specified twice"
    @targets.concat(targets)
    case source
    when :close then @plan[:closed].concat(targets)
    when String then @files << [targets, source, (targets - [1, 2]).empty? ? "w" : "r", 0o644]
    when Array then redirect_by_list(targets, *source)
    when Symbol, Integer, IO then @plan[:redirections].concat(targets.product([descriptor(source)]))
    else
      io = IO.try_convert(source) or raise ArgumentError, "wrong exec redirect action"
      @plan[:redirections].concat(targets.product([descriptor(io)]))
    end
  end

  def redirect_by_list(targets, first, second = nil, permissions = 0o644)
    return @plan[:aliases].concat(targets.product([descriptor(second)])) if first == :child
    @files << [targets, File.path(first), second || "r", permissions]
  end

  def with_files
    opened = []
    @files.each do |targets, *arguments|
      opened << File.new(*arguments)
      @plan[:redirections].concat(targets.product([Perlite.descriptor_of(opened.last)]))
    end
    yield
  ensure
    opened.each(&:close)
  end
end
