# Time: a count of nanoseconds since 1970, and the zone in which to show it.

class Time
  include Comparable

  BILLION = 1_000_000_000
  MONTHS = %w[January February March April May June July August September October November December].freeze
  DAYS = %w[Sunday Monday Tuesday Wednesday Thursday Friday Saturday].freeze
  UNITS = { millisecond: 1_000_000, usec: 1000, microsecond: 1000, nsec: 1, nanosecond: 1 }.freeze
  COMPOUNDS = {
    "F" => "%Y-%m-%d", "T" => "%H:%M:%S", "X" => "%H:%M:%S", "D" => "%m/%d/%y", "x" => "%m/%d/%y", "R" => "%H:%M",
    "r" => "%I:%M:%S %p", "c" => "%a %b %e %H:%M:%S %Y", "v" => "%e-%^b-%Y", "+" => "%a %b %e %H:%M:%S %Z %Y"
  }.freeze
  private_constant :BILLION, :MONTHS, :DAYS, :UNITS, :COMPOUNDS

  class << self
    def now(**options) = new(**options)
    def utc(*parts) = allocate.__send__(:__set_civil, parts, "UTC")
    alias gm utc
    def local(*parts) = allocate.__send__(:__set_civil, parts, nil)
    alias mktime local

    def at(seconds, extra = 0, unit = :usec, **options)
      return seconds.dup if Time === seconds && options.empty?
      unless Numeric === seconds || Time === seconds
        raise TypeError, "can't convert #{seconds.class} into an exact number"
      end
      exact = Integer === seconds ? seconds : seconds.to_r
      allocate.__send__(:__set, (exact * BILLION + extra * UNITS.fetch(unit)).floor, options[:in])
    end

    def parse(text)
      found = text.match(%r{(-?\d{4,}) [-/] (\d\d?) [-/] (\d\d?)
                            (?: [T ] (\d\d?) : (\d\d) (?: : (\d\d(?:\.\d+)?) )? )?
                            [ ]? (Z | UTC | [-+]\d\d:?(?:\d\d)?)?}x)
      raise ArgumentError, "no time information in #{text.inspect}" unless found
      new(*found.captures.first(5).map(&:to_i), found[6].to_s.to_r, found[7])
    end
    alias iso8601 parse
    alias xmlschema parse
  end

  def initialize(*parts, **options)
    return __set(Perlite.nanoseconds, options[:in]) if parts.empty?
    if parts.size == 1 && String === parts[0] && parts[0].include?("-")
      return Time.parse(parts[0]).then { |time| __set(time.__nanoseconds, time.__zone) }
    end
    __set_civil(parts.first(6), parts[6] || options[:in])
  end

  def to_i = @__nanoseconds / BILLION
  alias tv_sec to_i
  def to_f = to_i + nsec / 1e9
  def to_r = Rational(@__nanoseconds, BILLION)
  def nsec = @__nanoseconds % BILLION
  def usec = nsec / 1000
  alias tv_nsec nsec
  alias tv_usec usec
  def subsec = nsec == 0 ? 0 : Rational(nsec, BILLION)
  def year = __date[0]
  def month = __date[1]
  alias mon month
  def day = __date[2]
  alias mday day
  def hour = __clock / 3600 % 24
  def min = __clock / 60 % 60
  def sec = __clock % 60
  def wday = (__clock / 86_400 + 4) % 7
  def yday = __clock / 86_400 - __days(year, 1, 1) + 1
  def utc? = @__zone == "UTC"
  alias gmt? utc?
  def utc_offset = utc? ? 0 : @__zone || Perlite.zone_at(to_i)[0]
  alias gmt_offset utc_offset
  alias gmtoff utc_offset
  def dst? = !@__zone && Perlite.zone_at(to_i)[1][0]
  alias isdst dst?
  def zone = utc? ? "UTC" : (Perlite.zone_at(to_i)[1][1] unless @__zone)
  DAYS.each_with_index { |name, index| define_method("#{name.downcase}?") { wday == index } }
  def to_a = [sec, min, hour, day, month, year, wday, yday, dst?, zone]
  def to_time = self

  def deconstruct_keys(keys)
    all = { year:, month:, day:, yday:, wday:, hour:, min:, sec:, subsec:, dst: dst?, zone: }
    keys ? all.merge(mon: month).slice(*keys) : all
  end

  def localtime(zone = nil) = __set(@__nanoseconds, zone)
  def utc = localtime("UTC")
  alias gmtime utc
  def getlocal(zone = nil) = dup.localtime(zone)
  def getutc = dup.utc
  alias getgm getutc

  def +(seconds)
    unless Numeric === seconds
      raise TypeError, Time === seconds ? "time + time?" : "can't convert #{seconds.class} into an exact number"
    end
    __at(@__nanoseconds + ((Float === seconds ? seconds.to_r : seconds) * BILLION).floor)
  end

  def -(other) = Time === other ? (@__nanoseconds - other.__nanoseconds) / 1e9 : self + -other
  def <=>(other) = (@__nanoseconds <=> other.__nanoseconds if Time === other)
  def eql?(other) = self == other
  def hash = @__nanoseconds.hash

  %i[round floor ceil].each do |name|
    define_method(name) { |digits = 0| __at(@__nanoseconds.__send__(name, digits - 9)) }
  end

  def to_s = strftime("%F %T #{utc? ? "UTC" : "%z"}")
  def inspect = strftime("%F %T#{strftime(".%N").sub(/\.?0*\z/, "")} #{utc? ? "UTC" : "%z"}")
  def ctime = strftime("%c")
  alias asctime ctime
  def iso8601(digits = 0) = strftime("%FT%T#{".%#{digits}N" if digits > 0}#{utc? ? "Z" : "%:z"}")
  alias xmlschema iso8601
  def rfc2822 = strftime("%a, %d %b %Y %T #{utc? ? "-0000" : "%z"}")
  def httpdate = getutc.strftime("%a, %d %b %Y %T GMT")

  def strftime(template)
    template.gsub(/%([-0^#_]*)(\d*)(:*)[EO]?([a-zA-Z%+])/) do |whole|
      flags, width, colons, letter = $~.captures
      if "LN".include?(letter)
        usual = letter == "L" ? 3 : 9
        next format("%09d", nsec).ljust(width.to_i, "0")[0, width.empty? ? usual : width.to_i]
      end
      value, usual_width, filler = letter == "z" ? __offset_text(colons.size) : __field(letter)
      next whole unless value
      text = value.to_s
      text = flags.include?("#") && text == text.upcase ? text.downcase : text.upcase if flags.match?(/[\^#]/)
      next text if flags.include?("-")
      filler ||= Integer === value ? "0" : " "
      filler = "0" if flags.include?("0")
      filler = " " if flags.include?("_")
      text.rjust(width.empty? ? usual_width || 0 : width.to_i, filler)
    end
  end

  protected

  def __nanoseconds = @__nanoseconds
  def __zone = @__zone

  private

  def __at(nanoseconds) = self.class.allocate.__send__(:__set, nanoseconds, @__zone)
  def __clock = to_i + utc_offset

  # A zone is "UTC", a number of seconds east of it, or nil for the local one.
  def __set(nanoseconds, zone)
    @__nanoseconds = nanoseconds
    @__zone = case zone
              when nil, Integer then zone
              when "UTC", "Z", "-00:00" then "UTC"
              when /\A([-+])(\d\d):?(\d\d)?\z/ then "#{$1}1".to_i * ($2.to_i * 3600 + $3.to_i * 60)
              else
                raise ArgumentError, %("+HH:MM", "-HH:MM", "UTC" or "A".."I","K".."Z" expected for utc_offset: #{zone})
              end
    self
  end

  def __set_civil(parts, zone)
    year, month, day, hour, minute, second, microseconds = parts
    month = (MONTHS.index { |name| name[0, 3].casecmp?(month) }&.succ if String === month) || month
    month, day, hour, minute = (month || 1).to_i, (day || 1).to_i, hour.to_i, minute.to_i
    second = String === second || Float === second ? second.to_r : second || 0
    { "mon" => (1..12) === month, "mday" => (1..31) === day, "argument" => (0..24) === hour,
      "min" => (0..59) === minute, "sec" => (0...61) === second }
      .each { |name, fits| raise ArgumentError, "#{name} out of range" unless fits }
    minutes = (__days(year.to_i, month, day) * 24 + hour) * 60 + minute
    clock = (minutes * 60 + second) * BILLION + (microseconds || 0) * 1000
    # The local offset depends on the time that it is to give, so the first is only a guess.
    __set(clock.floor, zone)
    2.times { @__nanoseconds = clock.floor - utc_offset * BILLION }
    self
  end

  # Days since 1970. The calendar is simplest with years that start in March.
  def __days(year, month, day)
    year -= 1 if month < 3
    year * 365 + year / 4 - year / 100 + year / 400 + (153 * ((month + 9) % 12) + 2) / 5 + day - 719_469
  end

  def __date
    days = __clock / 86_400
    year = 1971 + days * 400 / 146_097
    year -= 1 while __days(year, 1, 1) > days
    month = 12.downto(1).find { |candidate| __days(year, candidate, 1) <= days }
    [year, month, days - __days(year, month, 1) + 1]
  end

  def __offset_text(colons)
    size = utc_offset.abs
    hours = format("%s%02d", utc_offset < 0 ? "-" : "+", size / 3600)
    seconds = format(":%02d", size % 60) if colons > 1
    ["#{hours}#{":" if colons > 0}#{format("%02d", size / 60 % 60)}#{seconds}"]
  end

  # The Thursday of a week decides its ISO year and number.
  def __thursday = __at(@__nanoseconds + (3 - (wday + 6) % 7) * 86_400 * BILLION)

  # The value for a letter of strftime, its usual width, and its filler if that is a space.
  def __field(letter)
    case letter
    when "Y" then [year, 4]
    when "C" then [year / 100, 2]
    when "y" then [year % 100, 2]
    when "m" then [month, 2]
    when "B" then [MONTHS[month - 1]]
    when "b", "h" then [MONTHS[month - 1][0, 3]]
    when "d" then [day, 2]
    when "e" then [day, 2, " "]
    when "j" then [yday, 3]
    when "H" then [hour, 2]
    when "k" then [hour, 2, " "]
    when "I" then [(hour + 11) % 12 + 1, 2]
    when "l" then [(hour + 11) % 12 + 1, 2, " "]
    when "M" then [min, 2]
    when "S" then [sec, 2]
    when "s" then [to_i]
    when "p" then [hour < 12 ? "AM" : "PM"]
    when "P" then [hour < 12 ? "am" : "pm"]
    when "A" then [DAYS[wday]]
    when "a" then [DAYS[wday][0, 3]]
    when "u" then [(wday + 6) % 7 + 1]
    when "w" then [wday]
    when "U" then [(yday + 6 - wday) / 7, 2]
    when "W" then [(yday + 6 - (wday + 6) % 7) / 7, 2]
    when "G" then [__thursday.year, 4]
    when "g" then [__thursday.year % 100, 2]
    when "V" then [(__thursday.yday + 6) / 7, 2]
    when "Z" then [zone || ""]
    when "n", "t", "%" then [letter.tr("nt", "\n\t")]
    else [COMPOUNDS[letter]&.then { |template| strftime(template) }]
    end
  end
end
