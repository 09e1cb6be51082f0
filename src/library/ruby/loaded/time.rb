# Time: making one, changing its zone, and arithmetic.
#
# A time is of one of three kinds: :utc, :local, or :fixed, which has an offset and may have a zone object.

class Time
  include Comparable
  Perlite.adopt(self)

  BILLION = 1_000_000_000
  DAY = 86_400
  MONTHS = %w[jan feb mar apr may jun jul aug sep oct nov dec].freeze
  UNITS = { millisecond: 1_000_000, usec: 1000, microsecond: 1000, nsec: 1, nanosecond: 1 }.freeze
  private_constant :BILLION, :DAY, :MONTHS, :UNITS

  class << self
    def now(in: nil) = allocate.__set(__now, { in: }[:in])
    def utc(*parts) = allocate.__set_parts(parts, "UTC")
    alias gm utc
    def local(*parts) = allocate.__set_parts(parts, nil)
    alias mktime local

    def at(seconds, extra = (is_whole = true), unit = :microsecond, in: nil)
      zone = { in: }[:in]
      return allocate.__set(seconds * BILLION, zone) if is_whole && Integer === seconds
      return allocate.__set_like(seconds, seconds.__nanoseconds) if Time === seconds && is_whole && !zone
      nanoseconds = Time === seconds && is_whole ? seconds.__nanoseconds : __exact(seconds) * BILLION
      nanoseconds += __exact(extra) * UNITS.fetch(unit) { raise ArgumentError, "unexpected unit: #{unit}" } unless is_whole
      allocate.__set(nanoseconds, zone)
    end

    # An Integer or a Rational.
    def __exact(number)
      return number if Integer === number
      unless number.nil? || String === number
        exact = number.to_r if Numeric === number || number.respond_to?(:to_r) && number.respond_to?(:to_int)
        exact ||= Perlite.try_convert(number, Integer, :to_int)
      end
      raise TypeError, "can't convert #{Perlite.kind_name(number)} into an exact number" unless exact
      exact.denominator == 1 ? exact.numerator : exact
    end

    private

    def _load(bytes) = Perlite::Zones.load(self, bytes)
  end

  def initialize(*parts, in: nil, precision: 9)
    zone = { in: }[:in]
    return __set(Time.__now, zone) if parts.empty?
    raise ArgumentError, "wrong number of arguments (given #{parts.size}, expected 0..7)" if parts.size > 7
    if parts.size == 1 && String === parts[0]
      parts = Perlite::Zones.parse(parts[0], precision)
    elsif parts[6] && zone
      raise ArgumentError, "timezone argument given as positional and keyword arguments"
    end
    given = parts[6] || zone
    season = { dst: true, std: false }[given] if Symbol === given
    __set_clock(__clock_of(*parts.first(6)), (given if season.nil?), season)
  end

  def __nanoseconds = @__nanoseconds || raise(TypeError, "uninitialized Time")
  def __zoning = [@__kind, @__offset, @__zone]

  def to_r = Rational(__nanoseconds, BILLION)
  def to_f = __nanoseconds.fdiv(BILLION)
  def subsec = __nanoseconds % BILLION == 0 ? 0 : Rational(__nanoseconds % BILLION, BILLION)
  def utc? = @__kind == :utc
  alias gmt? utc?
  def to_a = [sec, min, hour, day, month, year, wday, yday, dst?, zone]

  def sunday? = wday == 0
  def monday? = wday == 1
  def tuesday? = wday == 2
  def wednesday? = wday == 3
  def thursday? = wday == 4
  def friday? = wday == 5
  def saturday? = wday == 6

  def zone
    utc_offset
    return Perlite.ascii("UTC") if utc?
    String === @__zone ? @__zone.dup : @__zone
  end

  def dst?
    utc_offset
    @__kind == :local ? @__is_summer : @__zone.respond_to?(:dst?) && !!@__zone.dst?(Perlite::Zones.reading(self))
  end
  alias isdst dst?

  def deconstruct_keys(keys)
    raise TypeError, "wrong argument type #{keys.class} (expected Array or nil)" unless keys.nil? || Array === keys
    all = { year:, month:, day:, yday:, wday:, hour:, min:, sec:, subsec:, dst: dst?, zone: }
    keys ? all.merge(mon: month).slice(*keys) : all
  end

  def localtime(zone = nil) = zone.nil? && @__kind == :local ? self : __set(__nanoseconds, zone).tap(&:utc_offset)
  def utc = utc? ? self : __set(__nanoseconds, "UTC")
  alias gmtime utc
  def getlocal(zone = nil) = self.class.allocate.__set(__nanoseconds, zone)
  def getutc = getlocal("UTC")
  alias getgm getutc

  def +(seconds)
    return __at(__nanoseconds + seconds * BILLION) if Integer === seconds
    raise TypeError, "time + time?" if Time === seconds
    __at(__nanoseconds + Time.__exact(seconds) * BILLION)
  end

  def -(other)
    return (__nanoseconds - other.__nanoseconds).fdiv(BILLION) if Time === other
    __at(__nanoseconds - Time.__exact(other) * BILLION)
  end

  def <=>(other)
    return __nanoseconds <=> other.__nanoseconds if Time === other
    order = Perlite.guard(:<=>, self, other, nil) { other <=> self } or return
    -Perlite.read_order(order, other, self)
  end

  def eql?(other) = Time === other && __nanoseconds == other.__nanoseconds
  def hash = __nanoseconds.hash
  def round(digits = 0) = __in_steps(digits) { |steps| (steps + Rational(1, 2)).floor }
  def floor(digits = 0) = __in_steps(digits, &:floor)
  def ceil(digits = 0) = __in_steps(digits, &:ceil)

  def to_s = __ascii(strftime(utc? ? "%Y-%m-%d %H:%M:%S UTC" : "%Y-%m-%d %H:%M:%S %z"))
  def ctime = __ascii(strftime("%c"))
  alias asctime ctime

  def inspect
    fraction = Integer === __nanoseconds ? strftime(".%N").sub(/\.?0*\z/, "") : " #{subsec}"
    offset = utc? ? "UTC" : strftime(utc_offset.round % 60 == 0 ? "%z" : "%::z").delete(":")
    __ascii("#{strftime("%Y-%m-%d %H:%M:%S")}#{fraction} #{offset}")
  end

  def xmlschema(digits = 0)
    digits = Perlite.integer(digits)
    return strftime(utc? ? "%Y-%m-%dT%H:%M:%SZ" : "%Y-%m-%dT%H:%M:%S%:z") unless digits > 0
    strftime("%FT%T.%#{digits}N#{utc? ? "Z" : "%:z"}")
  end
  alias iso8601 xmlschema

  def __store(nanoseconds, kind, offset, zone)
    @__nanoseconds = Integer === nanoseconds || nanoseconds.denominator != 1 ? nanoseconds : nanoseconds.numerator
    @__kind = kind
    @__offset = offset
    @__zone = zone if zone || @__zone
    self
  end

  def __set_like(model, nanoseconds)
    kind, offset, zone = model.__zoning
    return __store(nanoseconds, :local, nil, nil) if kind == :local
    zone.nil? || String === zone ? __store(nanoseconds, kind, offset, zone) : __set(nanoseconds, zone)
  end

  def __set(nanoseconds, zone)
    return __store(nanoseconds, :local, nil, nil) if zone.nil?
    return __store(nanoseconds, :utc, 0, nil) if String === zone && zone == "UTC"
    kind, offset, object = Perlite::Zones.read(self.class, zone, :utc_to_local)
    __store(nanoseconds, kind, offset || Perlite::Zones.offset_at(object, nanoseconds.div(BILLION)), object)
  end

  # Reads the arguments of Time.utc and Time.local, which may be in the order of Time#to_a.
  def __set_parts(parts, zone)
    return __set_clock(__clock_of(*parts.first(6).reverse), zone, !!parts[8]) if parts.size == 10
    raise ArgumentError, "wrong number of arguments (given #{parts.size}, expected 1..8)" if parts.empty? || parts.size > 8
    clock = parts.size > 6 ? __clock_of(*parts.first(6)) : __clock_of(*parts)
    return __set_clock(clock, zone, nil) unless parts.size == 7 && parts[6]
    microseconds = String === parts[6] ? Integer(parts[6], 10) : Time.__exact(parts[6])
    raise ArgumentError, "subsecx out of range" unless microseconds >= 0 && microseconds < 1_000_000
    __set_clock(clock.div(BILLION) * BILLION + microseconds * 1000, zone, nil)
  end

  private

  def _dump(_ = nil) = Perlite::Zones.dump(self)
  def __ascii(text) = text.force_encoding(Encoding::US_ASCII)
  def __at(nanoseconds) = utc? ? Time.allocate.__store(nanoseconds, :utc, 0, nil) : Time.allocate.__set_like(self, nanoseconds)
  def __zone_name = String === (name = zone) ? name : Perlite::Zones.name_of(name, self)

  def __in_steps(digits)
    digits = Perlite.integer(digits || 0)
    raise ArgumentError, "negative ndigits given" if digits < 0
    step = Rational(BILLION, 10**digits)
    __at(yield(__nanoseconds / step) * step)
  end

  # What a clock shows, in nanoseconds as if it were in UTC.
  def __clock_of(year, month = nil, day = nil, hour = nil, minute = nil, second = nil)
    month = Perlite.try_convert(month, String, :to_str) || month unless Integer === month
    month = MONTHS.index(month.downcase)&.succ || month if String === month
    days = Time.__days(__whole(year), __field(month || 1, "mon", 1, 12), __field(day || 1, "mday", 1, 31))
    hour = __field(hour || 0, "argument", 0, 24)
    minute = __field(minute || 0, "min", 0, hour == 24 ? 0 : 59)
    second = String === second ? __whole(second) : Time.__exact(second || 0) unless Integer === second
    raise ArgumentError, "#{second < 0 ? "argument" : "sec"} out of range" if second < 0 || second >= (hour == 24 ? 1 : 61)
    (days * DAY + hour * 3600 + minute * 60 + second) * BILLION
  end

  def __whole(number) = String === number ? Integer(number, 10) : Perlite.integer(number)

  def __field(given, name, lowest, highest)
    number = Integer === given ? given : __whole(given)
    raise ArgumentError, "#{number < 0 ? "argument" : name} out of range" if number < lowest || number > highest
    number
  end

  # `season` says which is meant, where the end of summer time makes a local clock show the same twice.
  def __set_clock(clock, zone, season)
    return __set(clock, zone) if "UTC".eql?(zone)
    return __set(clock - __local_offset(clock.div(BILLION), season) * BILLION, nil).tap(&:utc_offset) unless zone
    kind, offset, object = Perlite::Zones.read(self.class, zone, :local_to_utc)
    offset ||= Perlite::Zones.offset_of_clock(object, clock.div(BILLION))
    __store(clock - offset * BILLION, kind, offset, object)
  end

  # A time that the start of summer time skips is read with the offset from before, which moves it forward.
  def __local_offset(seconds, season)
    nearby = [seconds - DAY, seconds, seconds + DAY].map { |moment| Time.__local_at(moment)[0] }.uniq
    return nearby[0] if nearby.size == 1
    possible = nearby.select { |offset| Time.__local_at(seconds - offset)[0] == offset }
    (season == false ? possible.min : possible.max) || nearby[0]
  end
end
