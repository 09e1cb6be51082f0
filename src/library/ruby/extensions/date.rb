# Date and DateTime: making one, arithmetic and conversion. Reading one from text is in date_parsing.rb.

class Date
  include Comparable
  Perlite.adopt(self)

  class Error < ArgumentError
  end

  VERSION = "3.5.1"
  ITALY = 2_299_161
  ENGLAND = 2_361_222
  JULIAN = Float::INFINITY
  GREGORIAN = -Float::INFINITY
  MONTHNAMES = [nil, *%w[January February March April May June July August September October November December]].each(&:freeze).freeze
  ABBR_MONTHNAMES = MONTHNAMES.map { |name| name&.slice(0, 3).freeze }.freeze
  DAYNAMES = %w[Sunday Monday Tuesday Wednesday Thursday Friday Saturday].each(&:freeze).freeze
  ABBR_DAYNAMES = DAYNAMES.map { |name| name[0, 3].freeze }.freeze

  BILLION = 1_000_000_000
  DAY = 86_400 * BILLION
  # The days on which some country may have changed its calendar.
  REFORMS = 2_298_874..2_426_355
  # The first day of each Japanese era, its letter, and the year before its first.
  ERAS = [[2_458_605, "R", 2018], [2_447_535, "H", 1988], [2_424_875, "S", 1925], [2_419_614, "T", 1911], [2_405_160, "M", 1867]].freeze
  private_constant :BILLION, :DAY, :REFORMS, :ERAS

  class << self
    def civil(*parts) = allocate.__send__(:__set_civil, *parts)
    def jd(day = 0, start = ITALY) = __make(__numeric(day, "jd").floor, 0, 0, start)
    def ordinal(year = -4712, day = 1, start = ITALY) = __make(__ordinal(year, day, start), 0, 0, start)

    def commercial(year = -4712, week = 1, day = 1, start = ITALY)
      __make(__commercial(year, week, day, start), 0, 0, start)
    end

    def today(start = ITALY) = __make(Time.now.to_date.jd, 0, 0, start)

    def valid_civil?(year, month, day, start = ITALY) = [year, month, day].all?(Numeric) && !!__civil(year, month, day, start)
    alias valid_date? valid_civil?
    def valid_ordinal?(year, day, start = ITALY) = [year, day].all?(Numeric) && !!__ordinal(year, day, start)
    def valid_commercial?(year, week, day, start = ITALY) = [year, week, day].all?(Numeric) && !!__commercial(year, week, day, start)
    def valid_jd?(day, start = ITALY) = Numeric === day
    def gregorian_leap?(year) = !!__civil(year, 2, 29, GREGORIAN)
    alias leap? gregorian_leap?
    def julian_leap?(year) = !!__civil(year, 2, 29, JULIAN)

    def _parse(text, completes = true, limit: 128) = Perlite::DateParsing.parse(__text(text, limit), completes)
    def parse(text = __default_text, completes = true, start = ITALY, limit: 128) = __from(_parse(text, completes, limit:), start)

    def _strptime(text, template = __default_template)
      fields = __scan(text, template) or return
      fields[:offset] = Perlite::DateParsing.offset_of(fields[:zone]) if fields[:zone]
      fields
    end

    def strptime(text = __default_text, template = __default_template, start = ITALY) = __from(_strptime(text, template), start)

    { iso8601: :iso8601, rfc3339: :rfc3339, xmlschema: :xmlschema, rfc2822: :rfc2822, rfc822: :rfc2822,
      httpdate: :httpdate, jisx0301: :jisx0301 }.each do |name, format|
      define_method("_#{name}") do |text, limit: 128|
        text.nil? ? {} : Perlite::DateParsing.__send__(format, __text(text, limit))
      end
      define_method(name) do |text = DateTime.new.__send__(format), start = ITALY, limit: 128|
        __from(__send__("_#{name}", text, limit:), start)
      end
    end

    def _load(bytes) = allocate.marshal_load(Marshal.load(bytes))

    def __make(day, nanoseconds, offset, start) = allocate.__send__(:__set, day, nanoseconds, offset, __start(start))
    def __numeric(number, name) = Numeric === number ? number : raise(TypeError, "invalid #{name} (not numeric)")

    def __civil(year, month, day, start)
      return __civil_day(year, month, day, __start(start)) if Integer === year && Integer === month && Integer === day
      __civil_day(__numeric(year, "year"), __numeric(month, "month"), __numeric(day, "day").floor, __start(start))
    end

    def __ordinal(year, day, start) = __ordinal_day(__numeric(year, "year"), __numeric(day, "yday").floor, __start(start))

    def __commercial(year, week, day, start)
      __commercial_day(__numeric(year, "year"), __numeric(week, "cweek"), __numeric(day, "cwday").floor, __start(start))
    end

    def __start(start)
      return 2_299_161.0 if ITALY.equal?(start)
      start = Perlite.float(start)
      start.infinite? || REFORMS.cover?(start) ? start : ITALY.to_f
    end

    private

    def __default_text = "-4712-01-01"
    def __default_template = "%F"
    def __from(fields, start) = __make(__day_in(fields, start), 0, 0, start)

    def __text(given, limit)
      text = Perlite.string(given)
      raise ArgumentError, "string length (#{text.size}) exceeds the limit #{limit}" if limit && text.size > limit
      raise ArgumentError, "invalid string (not ASCII compatible)" unless text.encoding.ascii_compatible?
      text
    end

    def __day_in(fields, start)
      raise Error, "invalid date" if fields.nil? || fields[:leftover]
      return __civil(fields[:year], fields[:mon], fields[:mday], start) if fields.size == 3 && fields[:year] && fields[:mon] && fields[:mday]
      Perlite::DateParsing.day_in(fields, start, self <= DateTime)
    end
  end

  def initialize(*parts) = __set_civil(*parts)

  def __state = [@__day, @__nanoseconds, @__offset, start]

  # Nanoseconds since the midnight that starts day 0 in UTC.
  def __instant = @__day * DAY + @__nanoseconds - @__offset * BILLION

  def start = @__start || 2_299_161.0
  def cwday = (wday + 6) % 7 + 1
  def mjd = jd - 2_400_001
  def ld = jd - 2_299_160
  def ajd = Rational(__instant, DAY) - Rational(1, 2)
  def amjd = Rational(__instant, DAY) - 2_400_001
  def day_fraction = @__nanoseconds == 0 && !(DateTime === self) ? 0 : Rational(@__nanoseconds, DAY)
  def julian? = jd < start
  def gregorian? = !julian?
  def leap? = gregorian? ? Date.gregorian_leap?(year) : (Date.new(year, 3, 1, start) - 1).day == 29
  def infinite? = false
  DAYNAMES.each_with_index { |name, index| define_method("#{name.downcase}?") { wday == index } }

  def new_start(start = ITALY) = self.class.__make(jd, @__nanoseconds, @__offset, start)
  def italy = new_start(ITALY)
  def england = new_start(ENGLAND)
  def julian = new_start(JULIAN)
  def gregorian = new_start(GREGORIAN)

  def +(days)
    return __on(@__day + days) if Integer === days
    raise TypeError, "expected numeric" unless Numeric === days
    nanoseconds = days.to_r * DAY
    self.class.__make(jd, @__nanoseconds + (Float === days ? nanoseconds.round : nanoseconds), @__offset, start)
  end

  def -(other)
    if Date === other
      is_whole = @__nanoseconds == other.__nanoseconds && @__offset == other.__offset
      return is_whole ? Perlite.allocate(Rational).__fill(@__day - other.__day, 1) : Rational(__instant - other.__instant, DAY)
    end
    Numeric === other ? self + -other : raise(TypeError, "expected numeric")
  end

  def >>(months)
    raise TypeError, "#{months.class} can't be coerced into Integer" unless Numeric === months
    __months_later(months.floor) or raise Error, "invalid date"
  end

  def <<(months) = Numeric === months ? self >> -months : raise(TypeError, "expected numeric")
  def next_day(count = 1) = self + count
  def prev_day(count = 1) = self - count
  def next_month(count = 1) = self >> count
  def prev_month(count = 1) = self << count
  def next_year(count = 1) = self >> count * 12
  def prev_year(count = 1) = self << count * 12
  def succ = __on(@__day + 1)
  alias next succ

  def step(limit, stride = 1)
    return to_enum(:step, limit, stride) unless block_given?
    direction = stride <=> 0
    raise ArgumentError, "#{stride.inspect} not comparable with 0" unless Integer === direction
    date = self
    while direction == 0 || (direction > 0 ? date <= limit : date >= limit)
      yield date
      date += stride
    end
    self
  end

  def upto(last, &block) = block ? step(last, 1, &block) : to_enum(:upto, last)
  def downto(last, &block) = block ? step(last, -1, &block) : to_enum(:downto, last)

  def <=>(other)
    if Date === other
      return __instant <=> other.__instant unless @__offset == other.__offset
      return (order = @__day <=> other.__day) == 0 ? @__nanoseconds <=> other.__nanoseconds : order
    end
    return ajd <=> other if Numeric === other
    other.coerce(self).then { |left, right| left <=> right } if other.respond_to?(:coerce)
  end

  def ===(other)
    return jd == other.jd if Date === other
    Numeric === other ? jd == other : (other.coerce(self).inject(:==) if other.respond_to?(:coerce))
  end

  def eql?(other) = Date === other && self == other

  def hash
    return @__day.hash if @__nanoseconds == 0 && @__offset == 0
    day, rest = __instant.divmod(DAY)
    rest == 0 ? day.hash : [day, rest].hash
  end

  def strftime(template = __ascii("%F")) = __format(template)
  def to_s = __ascii(__format("%Y-%m-%d"))
  alias iso8601 to_s
  alias xmlschema to_s
  def rfc3339 = __ascii(__format("%FT%T%:z"))
  def rfc2822 = __ascii(__format("%a, %-d %b %Y %T %z"))
  alias rfc822 rfc2822
  def httpdate = __ascii(__in_zone(0).__format("%a, %d %b %Y %T GMT"))
  def ctime = __ascii(__format("%c"))
  alias asctime ctime

  def jisx0301
    _, letter, base = ERAS.find { |first, _, _| jd >= first }
    __ascii(letter ? format("%s%02d%s", letter, year - base, __format(".%m.%d")) : __format("%F"))
  end

  def inspect
    day, seconds, nanoseconds = __universal
    __ascii(format("#<%s: %s ((%dj,%ds,%pn),%+ds,%.0fj)>", self.class, self, day, seconds, nanoseconds, @__offset, start))
  end

  def to_date = self
  def to_datetime = DateTime.__make(jd, 0, 0, start)
  def to_time = gregorian.then { |date| Time.local(date.year, date.month, date.day) }
  def deconstruct_keys(keys) = __fields_among(keys, %i[year month day yday wday])
  def marshal_dump = [0, *__universal, @__offset, start]

  def marshal_load(fields)
    raise TypeError, "invalid size" unless Array === fields && fields.size == 6
    cycles, day, seconds, nanoseconds, offset, start = fields
    Perlite.unsupported("Marshal for a date so far away") unless cycles == 0
    __set(day, (seconds + offset) * BILLION + nanoseconds, offset, start.to_f)
  end

  %i[__day __nanoseconds __offset].each { |name| Perlite.attribute(self, name, :"@#{name}") }

  private

  def hour = @__nanoseconds.div(3600 * BILLION)
  def min = @__nanoseconds.div(60 * BILLION) % 60
  alias minute min
  def sec = @__nanoseconds.div(BILLION) % 60
  alias second sec

  def __ascii(text) = (+text).force_encoding(Encoding::US_ASCII)
  def __in_zone(offset) = self.class.__make(jd, @__nanoseconds + (offset - @__offset) * BILLION, offset, start)
  def __universal = __instant.divmod(DAY).then { |day, rest| [day, *rest.divmod(BILLION)] }

  def __set_civil(year = -4712, month = 1, day = 1, start = ITALY)
    __set(Date.__civil(year, month, day, start), Integer === day ? 0 : day.to_r % 1 * DAY, 0, Date.__start(start))
  end

  def __set(day, nanoseconds, offset, start)
    raise Error, "invalid date" unless day
    unless 0.equal?(nanoseconds)
      days, nanoseconds = nanoseconds.divmod(DAY)
      day += days
      nanoseconds = nanoseconds.to_i if nanoseconds.denominator == 1
    end
    @__day = day
    @__nanoseconds = nanoseconds
    @__offset = offset
    @__start = start if @__start || start != 2_299_161.0
    self
  end

  def __fields_among(keys, names)
    raise TypeError, "wrong argument type #{keys.class} (expected Array or nil)" unless keys.nil? || Array === keys
    keys&.each { |key| raise TypeError, "wrong argument type #{key.class} (expected Symbol)" unless Symbol === key }
    (keys ? keys & names : names).to_h { |name| [name, __send__(name)] }
  end

  # An end for a range of dates that has none.
  class Infinity < Numeric
    def initialize(sign = 1) = @d = sign <=> 0
    def zero? = false
    def finite? = false
    def infinite? = @d.nonzero?
    def nan? = @d.zero?
    def abs = self.class.new
    def -@ = self.class.new(-@d)
    def +@ = self.class.new(@d)
    def to_f = @d == 0 ? 0 : @d * Float::INFINITY
    def coerce(other) = Numeric === other ? [-@d, @d] : super

    def <=>(other)
      return @d <=> (other.infinite? || 0) if Infinity === other || Float === other && other.infinite?
      Numeric === other ? @d : (other.coerce(self).inject(:<=>) if other.respond_to?(:coerce))
    end
  end
end

class DateTime < Date
  class << self
    undef_method :today

    def now(start = Date::ITALY) = Time.now.to_datetime.then { |moment| __make(*moment.__state.first(3), start) }
    def jd(day = 0, *clock) = __at(__numeric(day, "jd").floor, day, *clock)
    def ordinal(year = -4712, day = 1, *clock) = __at(__ordinal(year, day, clock[4] || Date::ITALY), day, *clock)
    def commercial(year = -4712, week = 1, day = 1, *clock) = __at(__commercial(year, week, day, clock[4] || Date::ITALY), day, *clock)

    # Gives the nanoseconds since midnight. A negative part counts back, and only the last may have a fraction.
    def __clock(day, hour, minute, second)
      parts = { "day" => day, "hour" => hour, "minute" => minute, "second" => second }.each { |name, part| __numeric(part, name) }
      raise Date::Error, "invalid fraction" if parts.values.each_cons(2).any? { |part, finer| part % 1 != 0 && finer != 0 }
      hour, minute, second = [hour, minute, second].zip([24, 60, 60]).map { |part, whole| part < 0 ? part + whole : part }
      is_valid = [hour, minute, second].min >= 0 && minute < 60 && second < 60 && (hour < 24 || [hour, minute, second] == [24, 0, 0])
      raise Date::Error, "invalid date" unless is_valid
      exact = (day.to_r % 1 * 86_400 + hour.to_r * 3600 + minute.to_r * 60 + second.to_r) * 1_000_000_000
      [day, hour, minute, second].any?(Float) ? exact.round : exact
    end

    # An offset is a fraction of a day or the name of a zone. One that is neither is ignored.
    def __offset_in(given)
      seconds = String === given ? Perlite::DateParsing.offset_of(given) : ((given.to_r * 86_400).round if Numeric === given)
      seconds && seconds.abs <= 86_400 ? seconds.to_i : 0
    end

    private

    def __default_text = "-4712-01-01T00:00:00+00:00"
    def __default_template = "%FT%T%z"

    def __at(number, day, hour = 0, minute = 0, second = 0, offset = 0, start = Date::ITALY)
      __make(number, __clock(day, hour, minute, second), __offset_in(offset), start)
    end

    def __from(fields, start)
      day = __day_in(fields, start)
      second = (fields[:sec] == 60 ? 59 : fields[:sec] || 0) + (fields[:sec_fraction] || 0)
      __at(day, 0, fields[:hour] || 0, fields[:min] || 0, second, Rational(fields[:offset] || 0, 86_400), start)
    end
  end

  public :hour, :min, :minute, :sec, :second
  def sec_fraction = Rational(@__nanoseconds % 1_000_000_000, 1_000_000_000)
  alias second_fraction sec_fraction
  def offset = Rational(@__offset, 86_400)
  def zone = __ascii(__format("%:z"))
  def new_offset(offset = 0) = __in_zone(DateTime.__offset_in(offset))

  def strftime(template = __ascii("%FT%T%:z")) = __format(template)
  def to_s = __ascii(__format("%FT%T%:z"))
  def iso8601(digits = 0) = super() + __time_text(digits)
  alias xmlschema iso8601
  alias rfc3339 iso8601
  def jisx0301(digits = 0) = super() + __time_text(digits)

  def to_date = Date.__make(jd, 0, 0, start)
  def to_datetime = self
  def to_time = gregorian.then { |date| Time.new(date.year, date.month, date.day, hour, min, sec + sec_fraction, @__offset) }
  def deconstruct_keys(keys) = __fields_among(keys, %i[year month day yday wday hour min sec sec_fraction zone])

  private

  def __time_text(digits) = __ascii(__format(Perlite.integer(digits) > 0 ? "T%T.%#{digits.to_i}N%:z" : "T%T%:z"))

  def __set_civil(year = -4712, month = 1, day = 1, hour = 0, minute = 0, second = 0, offset = 0, start = ITALY)
    clock = DateTime.__clock(day, hour, minute, second)
    __set(Date.__civil(year, month, day, start), clock, DateTime.__offset_in(offset), Date.__start(start))
  end
end

class Time
  def to_time = self
  def to_date = Date.__make(Date.__civil(year, month, day, Date::GREGORIAN), 0, 0, Date::ITALY)

  def to_datetime
    DateTime.__make(to_date.jd, (hour * 3600 + min * 60 + sec + subsec) * 1_000_000_000, utc_offset.round, Date::ITALY)
  end
end
